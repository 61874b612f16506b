//! The basic catalog as data, for code that checks or translates components.

use serde_json::Value;

use crate::Node;
pub use crate::components::KINDS;

/// One type of component.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// Besides `id`, `component`, `weight` and `accessibility`, which all have.
    pub properties: &'static [Property],
}

impl Kind {
    /// The type of a component in a flat list, if the catalog has it.
    pub fn of(component: &Value) -> Option<&'static Kind> {
        let name = component["component"].as_str()?;
        KINDS.iter().find(|kind| kind.name == name)
    }

    pub fn property(&self, name: &str) -> Option<&'static Property> {
        self.properties.iter().find(|property| property.name == name)
    }
}

#[derive(Debug)]
pub struct Property {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
}

/// What a property holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Literal(Scalar),
    /// A literal, a binding or a function call.
    Dynamic(Scalar),
    Keyword(&'static [&'static str]),
    Child,
    Children,
    Tabs,
    Choices,
    OnClick,
    Checks,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Text,
    Number,
    Boolean,
    TextList,
}

/// A Rust type that can be a component's property.
pub(crate) trait PropertyValue {
    const SHAPE: Shape;

    /// The JSON for the property `name`. Children are handed to `parent`.
    fn into_json(self, name: &str, parent: &mut Node) -> Value;
}
