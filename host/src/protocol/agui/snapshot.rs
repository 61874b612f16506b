//! A thread's history as AG-UI messages and events.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use helix_exchange::{Blob, Card, File, Message, Part, Role, Source, ToolCall, new_id};
use serde::Serialize;
use serde_json::{Value, json};

use crate::protocol::history::History;
use crate::protocol::uploads::reference_to;
use crate::surface::chat_operations;

pub(super) const CARD_ACTIVITY: &str = "a2ui-surface";

/// The thread as one finished run. An unknown thread has no events.
pub fn replay(history: History, thread_id: &str, run_id: Option<String>) -> Vec<Value> {
    if history.messages.is_empty() && history.state.is_none() {
        return Vec::new();
    }
    let run_id = run_id.unwrap_or_else(new_id);
    let [started, mut finished] =
        ["RUN_STARTED", "RUN_FINISHED"].map(|kind| json!({ "type": kind, "threadId": thread_id, "runId": run_id }));
    if !history.interrupts.is_empty() {
        finished["outcome"] = json!({ "type": "interrupt", "interrupts": history.interrupts });
    }
    std::iter::once(started).chain(snapshots(&history)).chain([finished]).collect()
}

/// The events that give a client the thread's messages and state.
pub fn snapshots(history: &History) -> impl Iterator<Item = Value> {
    let mut snapshot = json!({ "type": "MESSAGES_SNAPSHOT" });
    snapshot["messages"] = messages(history);
    let state = history.state.as_ref().map(|state| json!({ "type": "STATE_SNAPSHOT", "snapshot": state }));
    std::iter::once(snapshot).chain(state)
}

pub fn messages(history: &History) -> Value {
    history.messages.iter().map(|it| message(it)).collect()
}

#[derive(Serialize)]
pub struct CardContent<'a> {
    a2ui_operations: Vec<Cow<'a, Value>>,
}

pub fn card_content(card: &Card) -> CardContent<'_> {
    CardContent { a2ui_operations: chat_operations(card) }
}

fn message(message: &Message) -> Value {
    let mut wire = Value::Object(message.client_fields.as_deref().cloned().unwrap_or_default());
    (wire["id"], wire["role"]) = (json!(message.id), json!(message.role));
    let takes_parts = matches!(message.role, Role::User | Role::Tool);
    match (&message.card, &message.parts[..]) {
        (Some(card), _) => (wire["activityType"], wire["content"]) = (json!(CARD_ACTIVITY), json!(card_content(card))),
        (_, []) if !message.tool_calls.is_empty() => {}
        (_, [Part::File(_)] | [_, _, ..]) if takes_parts => wire["content"] = message.parts.iter().map(part).collect(),
        _ => wire["content"] = json!(message.text()),
    }
    if !message.tool_calls.is_empty() {
        wire["toolCalls"] = message.tool_calls.iter().map(tool_call).collect();
    }
    if message.role == Role::Tool {
        wire["toolCallId"] = json!(message.tool_call_id.as_deref().unwrap_or_default());
        if message.is_error {
            wire["error"] = json!("The tool failed.");
        }
    }
    wire
}

fn tool_call(ToolCall { id, name, arguments, provider_data }: &ToolCall) -> Value {
    let mut wire = json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
    if let Some(data) = provider_data {
        wire["encryptedValue"] = json!(data);
    }
    wire
}

fn part(part: &Part) -> Value {
    let File { name, media_type, source } = match part {
        Part::Text(text) => return json!({ "type": "text", "text": text }),
        Part::File(file) => file,
    };
    let kind = media_type.split('/').next().filter(|kind| matches!(*kind, "image" | "audio" | "video"));
    let (kind, source, value) = match source {
        Source::Blob(Blob { bytes: Some(bytes), .. }) => (kind, "data", BASE64_STANDARD.encode(bytes)),
        // A page cannot load a reference, so it is shown by its name and not as a broken picture.
        Source::Blob(blob) => (None, "url", reference_to(blob)),
        Source::Url(url) => (kind, "url", url.clone()),
        Source::Handle(handle) => (kind, "file", handle.clone()),
    };
    let mut wire = json!({ "type": kind.unwrap_or("document"), "source": { "type": source, "mimeType": media_type } });
    wire["source"]["value"] = value.into();
    if let Some(name) = name {
        wire["metadata"] = json!({ "filename": name });
    }
    wire
}
