//! Sorts one pipeline's output: what goes to the client, and what to the next step.

use std::collections::HashSet;
use std::sync::Arc;
use std::task::{Context, Poll};

use helix_exchange::{Body, Chunk, Drawing, Failure, Part, RunScope, SharedSink, Sink};
use serde_json::Value;

/// What becomes of a step's body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It is the answer, and no step follows.
    Answer,
    /// It is the answer, and later steps such as `log` may read it.
    AnswerAndKeep,
    /// It is the next step's input.
    Collect,
}

pub struct StepOutput<'a> {
    out: &'a mut dyn Sink,
    usage: Use,
    scope: Arc<RunScope>,
    kept: Kept,
}

/// What a step left behind.
#[derive(Default)]
pub struct Kept {
    /// Its body, with adjacent text joined.
    pub body: Vec<Chunk>,
    /// Changes to headers, properties and state, in order.
    pub changes: Vec<Chunk>,
    /// A collected step's tool calls and results, which the client needs only if the step pauses.
    pub tool_use: Vec<Chunk>,
    unanswered_calls: HashSet<String>,
    interrupted: bool,
}

impl<'a> StepOutput<'a> {
    pub fn new(out: &'a mut dyn Sink, usage: Use, scope: Arc<RunScope>) -> Self {
        StepOutput { out, usage, scope, kept: Kept::default() }
    }

    pub fn finish(self) -> Kept {
        self.kept
    }

    fn keep(&mut self, chunk: &Chunk, list: fn(&mut Kept) -> &mut Vec<Chunk>) -> Result<(), Failure> {
        match (list(&mut self.kept).last_mut(), chunk) {
            (Some(Chunk::Text(text)), Chunk::Text(more)) => text.push_str(more),
            _ => list(&mut self.kept).push(chunk.clone()),
        }
        self.scope.collected.spend(chunk.cost())
    }
}

impl Sink for StepOutput<'_> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        let collects = self.usage == Use::Collect;
        let goes_on = match &chunk {
            Chunk::Text(_) | Chunk::Json(_) | Chunk::Media(_) | Chunk::Drawing(_) => {
                if self.usage != Use::Answer {
                    self.keep(&chunk, |kept| &mut kept.body)?;
                }
                !collects
            }
            Chunk::ToolCall(_) | Chunk::ToolResult(_) | Chunk::Interrupt(_) => {
                let is_held = self.kept.note(&chunk) && collects;
                if is_held {
                    self.keep(&chunk, |kept| &mut kept.tool_use)?;
                }
                !is_held
            }
            Chunk::Reasoning(_) | Chunk::ToolCallDelta(_) => {
                if collects {
                    self.scope.collected.spend(chunk.cost())?;
                }
                !collects
            }
            Chunk::SetHeader(_) | Chunk::SetProperty(_) => {
                self.keep(&chunk, |kept| &mut kept.changes)?;
                false
            }
            Chunk::State(_) | Chunk::StatePatch(_) => {
                if self.usage != Use::Answer {
                    self.keep(&chunk, |kept| &mut kept.changes)?;
                }
                true
            }
            Chunk::StepStarted(_) | Chunk::StepFinished(_) | Chunk::Custom(_) => true,
        };
        if goes_on { self.out.push(chunk) } else { Ok(()) }
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.out.poll_flush(context)
    }

    fn shortcut(&self) -> Option<SharedSink> {
        self.out.shortcut().filter(|_| self.usage == Use::Answer)
    }
}

impl Kept {
    /// False for the result of an earlier run's call, which the client is waiting for.
    fn note(&mut self, chunk: &Chunk) -> bool {
        match chunk {
            Chunk::ToolCall(call) => _ = self.unanswered_calls.insert(call.id.clone()),
            Chunk::ToolResult(result) => return self.unanswered_calls.remove(&result.call_id),
            _ => self.interrupted = true,
        }
        true
    }

    /// Whether the step is waiting on the user or the front end.
    pub fn is_paused(&self) -> bool {
        self.interrupted || !self.unanswered_calls.is_empty()
    }
}

/// The next step's body; None if the chunks hold none.
pub fn body_of(chunks: &[Chunk]) -> Option<Body> {
    let json = |chunk: &Chunk| match chunk {
        Chunk::Json(value) => Some(Value::clone(value)),
        Chunk::Drawing(drawing) => match &**drawing {
            Drawing::Surface(surface) => serde_json::to_value(surface).ok(),
            Drawing::Messages(messages) => Some(messages.clone().into()),
        },
        _ => None,
    };
    let part = |chunk: &Chunk| match chunk {
        Chunk::Text(text) => Some(Part::Text(text.clone())),
        Chunk::Media(file) => Some(Part::File((**file).clone())),
        other => json(other).map(|value| Part::Text(value.to_string())),
    };
    match chunks {
        [] => None,
        [only @ (Chunk::Json(_) | Chunk::Drawing(_))] => json(only).map(Body::Json),
        _ => Some(Body::from_parts(chunks.iter().filter_map(part).collect())),
    }
}
