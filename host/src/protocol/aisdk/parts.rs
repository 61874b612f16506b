//! What a stream, a loaded thread and a request must agree on.

use helix_exchange::{Card, Interrupt};
use serde::Serialize;
use serde_json::{Value, json};

use crate::protocol::agui::card_content;
use crate::protocol::body;

/// An answer is named after its question, so that it has one id whether it is streamed, resumed or loaded.
pub fn answer_id(prompt_id: &str) -> String {
    format!("{prompt_id}-answer")
}

/// The provider metadata that ties a part to its stored message.
#[derive(Serialize)]
pub struct Origin<'a> {
    helix: Stored<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    message_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider_data: Option<&'a str>,
}

pub fn origin<'a>(message_id: &'a str, provider_data: Option<&'a str>) -> Origin<'a> {
    Origin { helix: Stored { message_id, provider_data } }
}

/// What [`origin`] was given.
pub fn read_origin(metadata: &Value) -> (Option<&str>, Option<&str>) {
    (metadata["helix"]["messageId"].as_str(), metadata["helix"]["providerData"].as_str())
}

/// A tool's input or output: the SDK has values where models have text. JSON past a request's limits stays text.
pub fn value_of(text: &str) -> Value {
    let parsed = body::count_values(text.as_bytes()).ok().and_then(|_| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| text.into())
}

pub fn input_of(arguments: &str) -> Value {
    if arguments.trim().is_empty() { json!({}) } else { value_of(arguments) }
}

pub fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// A data part is the same in a stream and in a message.
pub fn card(message_id: &str, card: &Card) -> Value {
    json!({ "type": "data-a2ui-surface", "id": message_id, "data": card_content(card) })
}

/// For a question that is not about a tool call.
pub fn question(interrupt: &Interrupt) -> Value {
    json!({ "type": "data-interrupt", "id": interrupt.id, "data": interrupt })
}
