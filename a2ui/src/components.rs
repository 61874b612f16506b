//! The basic catalog's components. One table gives both the builders and [`KINDS`].

use serde_json::json;

use crate::catalog::{Kind, Property, PropertyValue};
use crate::keywords::*;
use crate::{Check, Children, Choice, Dynamic, Node, OnClick, Tab, escape_markdown};

macro_rules! components {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident: $argument_type:ty),*) { $($setter:ident($key:literal): $type:ty),* $(,)? }
    )+) => {
        /// Every type of component in the basic catalog.
        pub const KINDS: &[Kind] = &[$(Kind {
            name: stringify!($name),
            properties: &[
                $(Property { name: stringify!($argument), shape: <$argument_type>::SHAPE, required: true },)*
                $(Property { name: $key, shape: <$type>::SHAPE, required: false },)*
            ],
        }),+];

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq)]
            pub struct $name(Node);

            impl $name {
                pub fn new($($argument: impl Into<$argument_type>),*) -> Self {
                    Self(Node::new(stringify!($name)))$(.set::<$argument_type>(stringify!($argument), $argument.into()))*
                }

                $(
                    #[doc = concat!("Sets `", $key, "`.")]
                    pub fn $setter(self, value: impl Into<$type>) -> Self {
                        self.set::<$type>($key, value.into())
                    }
                )*

                /// Names it for `HelixA2UIComponentID` and for later updates.
                pub fn id(mut self, id: impl Into<String>) -> Self {
                    self.0.id = Some(id.into());
                    self
                }

                /// Its share of the free space in a row or column.
                pub fn weight(self, weight: f64) -> Self {
                    Self(self.0.weight(weight))
                }

                /// What a screen reader calls it.
                pub fn accessible_label(mut self, label: impl Into<Dynamic<String>>) -> Self {
                    self.0.properties["accessibility"] = json!({"label": label.into().0});
                    self
                }

                fn set<T: PropertyValue>(mut self, key: &str, value: T) -> Self {
                    self.0.properties[key] = value.into_json(key, &mut self.0);
                    self
                }
            }

            impl From<$name> for Node {
                fn from(component: $name) -> Node {
                    component.0
                }
            }
        )+
    };
}

components! {
    /// Markdown. For users' data see [`Text::plain`].
    Text(text: Dynamic<String>) { variant("variant"): TextVariant }
    Image(url: Dynamic<String>) {
        description("description"): Dynamic<String>,
        fit("fit"): ImageFit,
        variant("variant"): ImageVariant,
    }
    Icon(name: IconName) {}
    Video(url: Dynamic<String>) {}
    AudioPlayer(url: Dynamic<String>) { description("description"): Dynamic<String> }
    Row(children: Children) { justify("justify"): Justify, align("align"): Align }
    Column(children: Children) { justify("justify"): Justify, align("align"): Align }
    /// A row or column that scrolls.
    List(children: Children) { direction("direction"): Axis, align("align"): Align, style("listStyle"): ListStyle }
    Card(child: Node) {}
    Tabs(tabs: Vec<Tab>) {}
    /// A dialog that opens when `trigger` is clicked.
    Modal(trigger: Node, content: Node) {}
    Divider() { axis("axis"): Axis }
    /// For a button with a text on it see [`Button::labelled`].
    Button(child: Node, action: OnClick) { variant("variant"): ButtonVariant, checks("checks"): Vec<Check> }
    TextField(label: Dynamic<String>) {
        value("value"): Dynamic<String>,
        variant("variant"): TextFieldVariant,
        pattern("validationRegexp"): String,
        checks("checks"): Vec<Check>,
    }
    CheckBox(label: Dynamic<String>, value: Dynamic<bool>) { checks("checks"): Vec<Check> }
    /// Its value is a list even where only one option can be chosen.
    ChoicePicker(options: Vec<Choice>, value: Dynamic<Vec<String>>) {
        label("label"): Dynamic<String>,
        variant("variant"): Selection,
        style("displayStyle"): ChoiceStyle,
        filterable("filterable"): bool,
        checks("checks"): Vec<Check>,
    }
    Slider(value: Dynamic<f64>, max: f64) {
        min("min"): f64,
        label("label"): Dynamic<String>,
        checks("checks"): Vec<Check>,
    }
    /// Its value and limits are ISO 8601.
    DateTimeInput(value: Dynamic<String>) {
        date("enableDate"): bool,
        time("enableTime"): bool,
        min("min"): Dynamic<String>,
        max("max"): Dynamic<String>,
        label("label"): Dynamic<String>,
        checks("checks"): Vec<Check>,
    }
}

impl Text {
    /// Shows `text` as it is written, with nothing in it read as Markdown.
    pub fn plain(text: impl AsRef<str>) -> Self {
        Text::new(escape_markdown(text.as_ref()))
    }

    /// A title. Renderers do not read Markdown in headings and captions.
    pub fn heading(text: impl Into<Dynamic<String>>) -> Self {
        Text::new(text).variant(TextVariant::H3)
    }
}

impl Button {
    pub fn labelled(label: impl AsRef<str>, action: impl Into<OnClick>) -> Self {
        Button::new(Text::plain(label), action)
    }
}

impl Default for Divider {
    fn default() -> Self {
        Divider::new()
    }
}
