//! What pipelines put out, before the run gives it ids and order.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use helix_a2ui::Surface;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pipe::{Weigh, weigh_json};
use crate::{Failure, File, ToolCall, ToolResult};

/// Rare cases are boxed, so that a token moves as few bytes as its `String`.
#[derive(Clone, Debug, PartialEq)]
pub enum Chunk {
    Text(String),
    Reasoning(String),
    Json(Box<Value>),
    Media(Box<File>),
    /// A call that the model is still writing. Its `arguments` are the next piece only.
    ToolCallDelta(Box<ToolCall>),
    /// A whole call, whether or not deltas came first.
    ToolCall(Box<ToolCall>),
    ToolResult(Box<ToolResult>),
    State(Box<Value>),
    StatePatch(json_patch::Patch),
    StepStarted(String),
    StepFinished(String),
    Drawing(Box<Drawing>),
    Interrupt(Box<Interrupt>),
    SetHeader(Box<(String, String)>),
    SetProperty(Box<(String, Value)>),
    Custom(Box<(String, Value)>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Drawing {
    Surface(Surface),
    /// A2UI messages, to be sent as they are.
    Messages(Vec<Value>),
}

/// A question that ends the run, in AG-UI's shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interrupt {
    pub id: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_schema: Option<Value>,
    /// RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

impl Weigh for Chunk {
    fn weight(&self) -> usize {
        size_of::<Self>() + self.size()
    }
}

impl Chunk {
    pub fn is_token(&self) -> bool {
        matches!(self, Chunk::Text(_) | Chunk::Reasoning(_))
    }

    /// What it costs of a run's output. An empty chunk costs something, so that their number is bounded.
    pub fn cost(&self) -> u64 {
        self.size().max(4) as u64
    }

    /// The bytes of its content.
    pub fn size(&self) -> usize {
        match self {
            Chunk::Text(text) | Chunk::Reasoning(text) | Chunk::StepStarted(text) | Chunk::StepFinished(text) => {
                text.len()
            }
            Chunk::Json(value) | Chunk::State(value) => weigh_json(value),
            Chunk::Media(file) => weigh_json(file),
            Chunk::ToolCallDelta(piece) => piece.arguments.len() + piece.id.len() + piece.name.len(),
            Chunk::ToolCall(call) => weigh_json(call),
            Chunk::ToolResult(result) => result.call_id.len() + result.content.len(),
            Chunk::StatePatch(patch) => weigh_json(patch),
            Chunk::Drawing(drawing) => weigh_json(drawing),
            Chunk::Interrupt(interrupt) => weigh_json(interrupt),
            Chunk::SetHeader(pair) => weigh_json(pair),
            Chunk::SetProperty(pair) | Chunk::Custom(pair) => weigh_json(pair),
        }
    }
}

/// Where a pipeline's output goes. Push all that is ready, then flush: the batch leaves as one
/// write, and the flush waits while the reader is behind.
pub trait Sink: Send {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure>;

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()>;

    /// Where tokens end up, if this sink does no more than pass them on. A relayed model puts its
    /// tokens there from its own task, which saves waking the run for each one.
    fn shortcut(&self) -> Option<SharedSink> {
        None
    }
}

pub type SharedSink = Arc<Mutex<dyn Sink>>;

impl<S: Sink + 'static> Sink for Arc<Mutex<S>> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        self.lock().push(chunk)
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.lock().poll_flush(context)
    }

    fn shortcut(&self) -> Option<SharedSink> {
        Some(self.clone())
    }
}

impl dyn Sink + '_ {
    pub async fn flush(&mut self) {
        poll_fn(|context| self.poll_flush(context)).await;
    }

    pub async fn send(&mut self, chunk: Chunk) -> Result<(), Failure> {
        self.push(chunk)?;
        self.flush().await;
        Ok(())
    }
}

/// Keeps everything, for callers that want the whole output.
impl Sink for Vec<Chunk> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        Vec::push(self, chunk);
        Ok(())
    }

    fn poll_flush(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }
}
