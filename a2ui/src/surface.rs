//! A whole user interface, and its data model.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Node, Text, show};

/// The id that renderers start drawing from.
pub const ROOT: &str = "root";

/// A whole user interface. The host encodes it for the A2UI version that the client speaks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    /// None draws on the surface that the client asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A flat list in the shape of the v0.9 basic catalog. The top one has the id `root`.
    pub components: Vec<Value>,
    /// The data model that bindings point into.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Surface {
    /// Flattens a tree of components. The top one gets the id `root`.
    pub fn new(root: impl Into<Node>) -> Self {
        root.into().flatten(ROOT, "c")
    }

    /// Something sensible for any value: Markdown for text, a ready component list as it is, and
    /// [`show`] for the rest.
    pub fn of_value(value: &Value) -> Self {
        let is_component = |item: &Value| item["id"].is_string() && item["component"].is_string();
        match value {
            Value::String(text) => Surface::new(crate::Card::new(Text::new(text))),
            Value::Array(items) if items.iter().all(is_component) && items.iter().any(|item| item["id"] == ROOT) => {
                Surface { components: items.clone(), ..Surface::default() }
            }
            Value::Array(items) if items.iter().any(Value::is_object) => Surface::new(show(value)),
            _ => Surface::new(crate::Card::new(show(value))),
        }
    }

    /// Draws on the surface with this id, in place of the one that the client asked for.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Puts `value` in the data model at a JSON Pointer, such as `/order/total`.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        self.set(path, value.into());
        self
    }

    /// As [`Surface::with`]. Missing parents are made, and the index just past a list's end appends to it.
    pub fn set(&mut self, path: &str, value: Value) {
        let mut place = &mut self.data;
        for segment in path.split('/').filter(|segment| !segment.is_empty()) {
            place = child_mut(place, segment.replace("~1", "/").replace("~0", "~"));
        }
        *place = value;
    }
}

fn child_mut(parent: &mut Value, key: String) -> &mut Value {
    if parent.is_null() && key == "0" {
        *parent = Value::Array(Vec::new());
    }
    if let Value::Array(items) = parent {
        match key.parse::<usize>() {
            Ok(index) if index <= items.len() => {
                items.resize(items.len().max(index + 1), Value::Null);
                return &mut parent[index];
            }
            _ => *parent = items.drain(..).enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        }
    } else if !parent.is_object() {
        *parent = Value::Object(Map::new());
    }
    &mut parent[key]
}

/// A key as it is written in a data path.
pub fn pointer_segment(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
