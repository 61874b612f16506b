//! Messages, in the one form that protocols, models and the session store share.
//!
//! Their serde form is the stored form: a change to it needs a store migration.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    #[default]
    User,
    Assistant,
    Tool,
    Reasoning,
    /// A surface shown in the chat.
    Activity,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: String,
    pub role: Role,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The call that a tool message answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    /// What an activity message shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<Card>,
    /// The turn was a click on a surface, which chats do not show as a message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_action: bool,
    #[serde(skip_serializing_if = "Screening::is_empty")]
    pub screening: Screening,
    /// Fields that only the client reads, such as `name`, `metadata` and `encryptedValue`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_fields: Option<Box<Map<String, Value>>>,
}

impl Message {
    pub fn new(id: impl Into<String>, role: Role, parts: Vec<Part>) -> Self {
        Message { id: id.into(), role, parts, ..Message::default() }
    }

    pub fn of_text(id: impl Into<String>, role: Role, text: impl Into<String>) -> Self {
        let text = text.into();
        let parts = if text.is_empty() { Vec::new() } else { vec![Part::Text(text)] };
        Message::new(id, role, parts)
    }

    pub fn of_tool_result(id: impl Into<String>, result: ToolResult) -> Self {
        Message {
            tool_call_id: Some(result.call_id),
            is_error: result.is_error,
            ..Message::of_text(id, Role::Tool, result.content)
        }
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        Part::join_text(&self.parts)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.parts.iter().filter_map(Part::as_file)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    Text(String),
    File(File),
}

impl Part {
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Part::Text(text) => Some(text),
            Part::File(_) => None,
        }
    }

    pub fn as_file(&self) -> Option<&File> {
        match self {
            Part::Text(_) => None,
            Part::File(file) => Some(file),
        }
    }

    /// The text parts, with a blank line between them.
    pub fn join_text(parts: &[Part]) -> std::borrow::Cow<'_, str> {
        match parts {
            [Part::Text(text)] => text.into(),
            _ => parts.iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n\n").into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// As the client gave it, until `attachments` has settled it.
    pub media_type: String,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Blob(Blob),
    /// The host never fetches it.
    Url(String),
    /// A provider's own name for a file that it holds.
    Handle(String),
}

/// A file's content, known by its digest so that it is stored and parsed once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob {
    /// SHA-256, in hex.
    pub digest: String,
    pub size: usize,
    /// None in a message that came from the store, which keeps the bytes apart.
    #[serde(skip)]
    pub bytes: Option<Bytes>,
}

impl Blob {
    pub fn new(bytes: Bytes) -> Self {
        Blob { digest: hex::encode(Sha256::digest(&bytes)), size: bytes.len(), bytes: Some(bytes) }
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so possibly not valid JSON.
    pub arguments: String,
    /// Signatures that the provider wants back with the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_data: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
    pub is_error: bool,
}

/// A surface as it stands in a chat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub surface_id: String,
    /// The A2UI v0.9 messages that draw it from nothing.
    pub operations: Arc<[Value]>,
}

/// What the steps before the answer made of a user message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screening {
    /// In the order that the steps ran.
    pub rewrites: Vec<Rewrite>,
    /// The run ended before they had all passed it, so later turns must not see it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unfinished: bool,
}

impl Screening {
    pub fn is_empty(&self) -> bool {
        self.rewrites.is_empty() && !self.is_unfinished
    }
}

/// One step's output, which stands in for a user message from then on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    /// The step's target, such as `wasm://redact`.
    pub by: String,
    pub parts: Vec<Part>,
}
