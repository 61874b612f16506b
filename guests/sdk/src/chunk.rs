//! The pieces that output is made of.

use crate::bindings::data::Chunk as Wire;
use crate::{Error, Interrupt, Media, Result, ToolCall, ToolResult};

/// One piece of output, as read from a [`Reply`](crate::Reply) or given to [`Output::send`](crate::Output::send).
/// JSON is held as its text.
#[derive(Clone, Debug, PartialEq)]
pub enum Chunk {
    Text(String),
    Reasoning(String),
    /// A whole JSON body.
    Json(String),
    /// A file for the next step. Clients are not sent it.
    Media(Media),
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    /// JSON that replaces the state shared with the front end.
    State(String),
    /// An RFC 6902 patch to that state.
    StatePatch(String),
    StepStarted(String),
    StepFinished(String),
    /// An [`a2ui::Surface`](crate::a2ui::Surface) as JSON.
    Surface(String),
    /// A JSON array of A2UI messages.
    A2ui(String),
    Interrupt(Box<Interrupt>),
    /// A name and a value.
    SetHeader(String, String),
    /// A name and JSON.
    SetProperty(String, String),
    /// A name and JSON, for the front end.
    Custom(String, String),
}

impl Chunk {
    /// The text of a chunk that is part of the answer: text or JSON.
    pub fn answer(&self) -> Option<&str> {
        if let Chunk::Text(text) | Chunk::Json(text) = self { Some(text) } else { None }
    }

    /// The bytes that count against the host's limit on a chunk.
    pub(crate) fn size(&self) -> usize {
        let optional = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        match self {
            Chunk::Text(text)
            | Chunk::Reasoning(text)
            | Chunk::Json(text)
            | Chunk::State(text)
            | Chunk::StatePatch(text)
            | Chunk::StepStarted(text)
            | Chunk::StepFinished(text)
            | Chunk::Surface(text)
            | Chunk::A2ui(text) => text.len(),
            Chunk::Media(media) => optional(&media.name),
            Chunk::ToolCall(call) => call.arguments.len() + optional(&call.provider_data),
            Chunk::ToolResult(result) => result.content.len(),
            Chunk::Interrupt(interrupt) => optional(&interrupt.message) + optional(&interrupt.response_schema),
            Chunk::SetHeader(name, value) | Chunk::SetProperty(name, value) | Chunk::Custom(name, value) => {
                name.len() + value.len()
            }
        }
    }

    pub(crate) fn into_wire(self) -> Wire {
        match self {
            Chunk::Text(text) => Wire::Text(text),
            Chunk::Reasoning(text) => Wire::Reasoning(text),
            Chunk::Json(json) => Wire::Json(json),
            Chunk::Media(media) => Wire::Media(media),
            Chunk::ToolCall(call) => Wire::ToolCall(call),
            Chunk::ToolResult(result) => Wire::ToolResult(result),
            Chunk::State(json) => Wire::State(json),
            Chunk::StatePatch(json) => Wire::StatePatch(json),
            Chunk::StepStarted(name) => Wire::StepStarted(name),
            Chunk::StepFinished(name) => Wire::StepFinished(name),
            Chunk::Surface(json) => Wire::Surface(json),
            Chunk::A2ui(json) => Wire::A2ui(json),
            Chunk::Interrupt(interrupt) => Wire::Interrupt(*interrupt),
            Chunk::SetHeader(name, value) => Wire::SetHeader((name, value)),
            Chunk::SetProperty(name, json) => Wire::SetProperty((name, json)),
            Chunk::Custom(name, json) => Wire::Custom((name, json)),
        }
    }

    /// None at `done`, and an error at `error`.
    pub(crate) fn from_wire(chunk: Wire) -> Result<Option<Chunk>> {
        Ok(Some(match chunk {
            Wire::Text(text) => Chunk::Text(text),
            Wire::Reasoning(text) => Chunk::Reasoning(text),
            Wire::Json(json) => Chunk::Json(json),
            Wire::Media(media) => Chunk::Media(media),
            Wire::ToolCall(call) => Chunk::ToolCall(call),
            Wire::ToolResult(result) => Chunk::ToolResult(result),
            Wire::State(json) => Chunk::State(json),
            Wire::StatePatch(json) => Chunk::StatePatch(json),
            Wire::StepStarted(name) => Chunk::StepStarted(name),
            Wire::StepFinished(name) => Chunk::StepFinished(name),
            Wire::Surface(json) => Chunk::Surface(json),
            Wire::A2ui(json) => Chunk::A2ui(json),
            Wire::Interrupt(interrupt) => Chunk::Interrupt(Box::new(interrupt)),
            Wire::SetHeader((name, value)) => Chunk::SetHeader(name, value),
            Wire::SetProperty((name, json)) => Chunk::SetProperty(name, json),
            Wire::Custom((name, json)) => Chunk::Custom(name, json),
            Wire::Relay(_) => unreachable!("the host expands relays"),
            Wire::Error(failure) => return Err(Error::from_host(failure)),
            Wire::Done => return Ok(None),
        }))
    }
}
