//! Inputs and a button that sends what they hold.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Binding, Button, ButtonVariant, Check, CheckBox, Choice, ChoicePicker, Column, DateTimeInput, Event, Node, Row,
    Selection, TextField, TextFieldVariant, bind, functions, pointer_segment,
};

/// Its [`Click`](crate::Click) has each field's value in the context, under the field's name.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    event: String,
    fields: Vec<Field>,
    button: String,
}

impl Form {
    /// `event` names the click.
    pub fn new(event: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        Form { event: event.into(), fields: fields.into_iter().collect(), button: "Submit".into() }
    }

    /// The text on the button.
    pub fn button(mut self, label: impl Into<String>) -> Self {
        self.button = label.into();
        self
    }
}

impl From<Form> for Node {
    fn from(form: Form) -> Node {
        let mut event = Event::new(&form.event);
        let (mut rows, mut checks) = (Vec::new(), Vec::new());
        for field in form.fields {
            let path = format!("/{}/{}", pointer_segment(&form.event), pointer_segment(&field.name));
            event = event.context(&field.name, bind(&path));
            if field.required {
                let message = format!("{} is required.", field.shown_label());
                checks.push(match field.kind {
                    FieldKind::Checkbox => Check::new(functions::and(bind(&path), true), message),
                    _ => Check::new(functions::required(bind(&path)), message),
                });
            }
            let mut input = field.input(bind(&path));
            input.data.push((path, field.starting_value()));
            rows.push(input);
        }
        let button = Button::labelled(form.button, event).variant(ButtonVariant::Primary).checks(checks);
        rows.push(Row::new([button]).into());
        Column::new(rows).into()
    }
}

/// One input of a [`Form`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    name: String,
    label: Option<String>,
    #[serde(default, rename = "type")]
    kind: FieldKind,
    #[serde(default)]
    options: Vec<String>,
    #[serde(default)]
    required: bool,
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldKind {
    #[default]
    Text,
    LongText,
    /// Renderers send what was typed, as text.
    Number,
    Password,
    Checkbox,
    Date,
    /// One of the options, sent as a list of one.
    Choice,
    /// Any number of the options.
    Choices,
}

impl Field {
    /// A line of text, until [`Field::kind`] says otherwise.
    pub fn new(name: impl Into<String>, label: impl Into<String>) -> Self {
        Field { name: name.into(), label: Some(label.into()), ..Field::default() }
    }

    pub fn kind(self, kind: FieldKind) -> Self {
        Field { kind, ..self }
    }

    /// What a `Choice` or `Choices` field offers.
    pub fn options(self, options: impl IntoIterator<Item: Into<String>>) -> Self {
        Field { options: options.into_iter().map(Into::into).collect(), ..self }
    }

    /// Keeps the button disabled until the field is filled in.
    pub fn required(self) -> Self {
        Field { required: true, ..self }
    }

    /// What the field starts with.
    pub fn value(self, value: impl Into<Value>) -> Self {
        Field { value: value.into(), ..self }
    }

    fn shown_label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    fn input(&self, value: Binding) -> Node {
        let label = self.shown_label();
        let text = |variant| TextField::new(label).value(value.clone()).variant(variant).into();
        let picker = |selection| {
            let options: Vec<_> = self.options.iter().map(|option| Choice::new(option, option)).collect();
            ChoicePicker::new(options, value.clone()).label(label).variant(selection).into()
        };
        match self.kind {
            FieldKind::Text => text(TextFieldVariant::ShortText),
            FieldKind::LongText => text(TextFieldVariant::LongText),
            FieldKind::Number => text(TextFieldVariant::Number),
            FieldKind::Password => text(TextFieldVariant::Obscured),
            FieldKind::Checkbox => CheckBox::new(label, value).into(),
            FieldKind::Date => DateTimeInput::new(value).label(label).date(true).time(false).into(),
            FieldKind::Choice => picker(Selection::MutuallyExclusive),
            FieldKind::Choices => picker(Selection::MultipleSelection),
        }
    }

    fn starting_value(self) -> Value {
        match (self.kind, self.value) {
            (FieldKind::Checkbox, value) => json!(value == true),
            (FieldKind::Choice | FieldKind::Choices, Value::Null) => json!([]),
            (FieldKind::Choice | FieldKind::Choices, Value::String(one)) => json!([one]),
            (_, Value::Null) => json!(""),
            (_, Value::Number(number)) => json!(number.to_string()),
            (_, value) => value,
        }
    }
}
