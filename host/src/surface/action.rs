//! A click on a surface.

use std::sync::Arc;

use helix_a2ui::{Click, Surface};
use helix_exchange::{Code, Failure, Message, names};
use serde_json::Value;

use super::message::identifier;
use super::sheet::replay;
use super::tree::{Editable, Instance, instances};

#[derive(Clone, Debug)]
pub struct Action {
    /// Known to hold a click.
    body: Value,
}

impl Action {
    /// Takes any version's POST body, or CopilotKit's `forwardedProps.a2uiAction`.
    pub fn parse(body: Value) -> Result<Action, Failure> {
        if Click::of(&body).is_none() {
            return Err(Failure::bad_request(
                "The body is not an A2UI action. Send {\"action\": {\"name\", \"surfaceId\", \"sourceComponentId\", \
                 \"context\"}}, or the same under \"userAction\".",
            ));
        }
        Ok(Action { body })
    }

    pub fn click(&self) -> Click<'_> {
        Click::of(&self.body).expect("checked by `parse`")
    }

    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let click = self.click();
        let headers = [
            (names::A2UI_EVENT_TYPE, Some(click.name)),
            (names::A2UI_SURFACE_ID, click.surface_id),
            (names::A2UI_COMPONENT_ID, click.component_id),
        ];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?.to_owned()))).collect()
    }

    pub fn surface_id(&self) -> Option<&str> {
        self.click().surface_id
    }

    pub fn body(&self) -> &Value {
        &self.body
    }

    /// Refuses a click that no stored surface could have made: the button must be there, and only
    /// what the user can edit may differ in its context.
    pub fn check(&self, history: &[Arc<Message>]) -> Result<(), Failure> {
        let click = self.click();
        // In a chat, older cards with the same surface id are still on screen.
        let cards = history.iter().rev().filter_map(|message| message.card.as_ref());
        let mut cards = cards.filter(|card| Some(card.surface_id.as_str()) == click.surface_id).peekable();
        let message = if cards.peek().is_none() {
            "This conversation has no such surface. Send the click with the session id that drew it."
        } else if cards.any(|card| offers(&replay(card), click)) {
            return Ok(());
        } else {
            "The click matches no button on that surface."
        };
        Err(Failure::new(Code::Denied, message))
    }
}

fn offers(surface: &Surface, click: Click<'_>) -> bool {
    let shown = instances(surface).unwrap_or_default();
    let screen = Screen { data: &surface.data, editable: Editable::of(&shown) };
    let (clicked, suffix) = (identifier(click.component_id.unwrap_or_default()), identifier(":"));
    shown.iter().any(|button| {
        let event = &button.component["action"]["event"];
        let is_named = |id: &str| {
            // v0.8 renderers and the host's own layout add `:suffix` to some ids.
            let rest = clicked.strip_prefix(&identifier(id));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(&suffix))
        };
        event["name"] == click.name
            && button.component["id"].as_str().is_some_and(is_named)
            && screen.could_send(button, &event["context"], click.context)
    })
}

struct Screen<'a> {
    data: &'a Value,
    editable: Editable,
}

impl Screen<'_> {
    fn could_send(&self, button: &Instance<'_>, declared: &Value, sent: &Value) -> bool {
        let has_no_extras = match sent {
            Value::Object(sent) => sent.keys().all(|key| declared.get(key).is_some()),
            other => other.is_null(),
        };
        has_no_extras
            && declared.as_object().into_iter().flatten().all(|(key, value)| match button.bound(value) {
                Some(pointer) => self.could_hold(&pointer, &sent[key]),
                // A function's result is the renderer's to work out.
                None => value.get("call").is_some() || is_same(value, &sent[key]),
            })
    }

    fn could_hold(&self, pointer: &str, sent: &Value) -> bool {
        let stored = self.data.pointer(pointer).unwrap_or(&Value::Null);
        if self.editable.covers(pointer) {
            return true;
        }
        // A binding to a whole form: each field is judged by itself.
        let field = |key: &str, sent| self.could_hold(&format!("{pointer}/{}", helix_a2ui::pointer_segment(key)), sent);
        match (stored, sent) {
            (Value::Object(_) | Value::Null, Value::Object(fields)) => {
                let mut left_out =
                    stored.as_object().into_iter().flatten().filter(|(key, _)| !fields.contains_key(*key));
                fields.iter().all(|(key, sent)| field(key, sent)) && left_out.all(|(key, _)| field(key, &Value::Null))
            }
            (Value::Array(stored), Value::Array(items)) if stored.len() == items.len() => {
                items.iter().enumerate().all(|(index, sent)| field(&index.to_string(), sent))
            }
            _ => is_same(stored, sent),
        }
    }
}

/// Equal as JavaScript sees it, where `2.0` is `2`.
fn is_same(stored: &Value, sent: &Value) -> bool {
    match (stored, sent) {
        (Value::Number(stored), Value::Number(sent)) => stored.as_f64() == sent.as_f64(),
        (Value::Array(stored), Value::Array(sent)) => {
            stored.len() == sent.len() && stored.iter().zip(sent).all(|(stored, sent)| is_same(stored, sent))
        }
        // v0.8 has no literal lists, and is sent their JSON.
        (Value::Array(_), Value::String(sent)) => serde_json::from_str::<Value>(sent).is_ok_and(|sent| sent == *stored),
        _ => stored == sent,
    }
}
