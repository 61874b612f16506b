//! The properties that have a structure of their own.

use serde_json::{Map, Value, json};

use crate::catalog::{PropertyValue, Shape};
use crate::{Call, Dynamic, Node};

impl PropertyValue for Node {
    const SHAPE: Shape = Shape::Child;

    fn into_json(self, name: &str, parent: &mut Node) -> Value {
        parent.children.push((format!("/{name}"), self));
        Value::Null
    }
}

/// A list of components, or one that repeats.
#[derive(Clone, Debug, PartialEq)]
pub enum Children {
    List(Vec<Node>),
    Each { path: String, template: Node },
}

impl Children {
    /// Repeats `template` for each item of the list at `path` in the data model.
    pub fn each(path: impl Into<String>, template: impl Into<Node>) -> Self {
        Children::Each { path: path.into(), template: template.into() }
    }
}

impl<List: IntoIterator<Item: Into<Node>>> From<List> for Children {
    fn from(list: List) -> Self {
        Children::List(list.into_iter().map(Into::into).collect())
    }
}

impl PropertyValue for Children {
    const SHAPE: Shape = Shape::Children;

    fn into_json(self, name: &str, parent: &mut Node) -> Value {
        match self {
            Children::List(list) => {
                (0..).zip(list).map(|(index, child)| child.into_json(&format!("{name}/{index}"), parent)).collect()
            }
            Children::Each { path, template } => {
                json!({"componentId": template.into_json(&format!("{name}/componentId"), parent), "path": path})
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tab(Dynamic<String>, Node);

impl Tab {
    pub fn new(title: impl Into<Dynamic<String>>, content: impl Into<Node>) -> Self {
        Tab(title.into(), content.into())
    }
}

impl PropertyValue for Vec<Tab> {
    const SHAPE: Shape = Shape::Tabs;

    fn into_json(self, name: &str, parent: &mut Node) -> Value {
        let tab = |(index, Tab(title, content))| {
            let child = content.into_json(&format!("{name}/{index}/child"), parent);
            json!({"title": title.0, "child": child})
        };
        self.into_iter().enumerate().map(tab).collect()
    }
}

/// One option of a [`ChoicePicker`](crate::ChoicePicker).
#[derive(Clone, Debug, PartialEq)]
pub struct Choice(Value);

impl Choice {
    pub fn new(label: impl Into<Dynamic<String>>, value: impl Into<String>) -> Self {
        Choice(json!({"label": label.into().0, "value": value.into()}))
    }
}

impl PropertyValue for Vec<Choice> {
    const SHAPE: Shape = Shape::Choices;

    fn into_json(self, _: &str, _: &mut Node) -> Value {
        self.into_iter().map(|choice| choice.0).collect()
    }
}

/// A condition that the renderer enforces. A pipeline must still check what it is sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Check(Value);

impl Check {
    /// `message` shows while `condition` is false.
    pub fn new(condition: impl Into<Dynamic<bool>>, message: impl Into<String>) -> Self {
        Check(json!({"condition": condition.into().0, "message": message.into()}))
    }
}

impl PropertyValue for Vec<Check> {
    const SHAPE: Shape = Shape::Checks;

    fn into_json(self, _: &str, _: &mut Node) -> Value {
        self.into_iter().map(|check| check.0).collect()
    }
}

/// What a button sends back. It arrives as a [`Click`](crate::Click).
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    name: String,
    context: Map<String, Value>,
}

impl Event {
    pub fn new(name: impl Into<String>) -> Self {
        Event { name: name.into(), context: Map::new() }
    }

    /// Sends along a text, number, boolean or list, or what a [`bind`](crate::bind) holds by then.
    pub fn context(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        // Renderers refuse a null, and leave out what has no value.
        let value = value.into();
        if !value.is_null() {
            self.context.insert(key.into(), value);
        }
        self
    }
}

/// An [`Event`], an event's name, or [`open_url`](crate::functions::open_url).
#[derive(Clone, Debug, PartialEq)]
pub struct OnClick(Value);

impl From<Event> for OnClick {
    fn from(event: Event) -> Self {
        OnClick(json!({"event": {"name": event.name, "context": event.context}}))
    }
}

impl From<&str> for OnClick {
    fn from(name: &str) -> Self {
        Event::new(name).into()
    }
}

impl From<Call<()>> for OnClick {
    fn from(call: Call<()>) -> Self {
        OnClick(json!({"functionCall": call.0}))
    }
}

impl PropertyValue for OnClick {
    const SHAPE: Shape = Shape::OnClick;

    fn into_json(self, _: &str, _: &mut Node) -> Value {
        self.0
    }
}
