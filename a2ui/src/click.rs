//! What a client sends when the user presses a button.

use serde_json::Value;

/// A view of an action, the same for every A2UI version's envelope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Click<'a> {
    /// The [`Event`](crate::Event)'s name.
    pub name: &'a str,
    pub surface_id: Option<&'a str>,
    pub component_id: Option<&'a str>,
    /// The event's context, with bindings filled in. Null if there is none.
    pub context: &'a Value,
}

impl<'a> Click<'a> {
    /// Reads `{"userAction": …}`, `{"action": …}` or a bare action. None for any other body.
    pub fn of(body: &'a Value) -> Option<Self> {
        let wrapped = [&body["userAction"], &body["action"]].into_iter().find(|action| action.is_object());
        // Plenty of JSON has a `name`. Only a surface's id marks a bare object as an action.
        let action = wrapped.or(body["surfaceId"].is_string().then_some(body))?;
        Some(Click {
            name: action["name"].as_str().or(action["type"].as_str())?,
            surface_id: action["surfaceId"].as_str(),
            component_id: action["sourceComponentId"].as_str().or(action["componentId"].as_str()),
            context: &action["context"],
        })
    }

    /// The text under `key` in the context, or the first of a list of choices, or "".
    pub fn text(&self, key: &str) -> &'a str {
        let value = &self.context[key];
        value.as_str().or(value[0].as_str()).unwrap_or_default()
    }
}
