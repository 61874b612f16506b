//! The one stream that every protocol translates.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pipe::{Weigh, weigh_json};
use crate::{Card, Drawing, Failure, Interrupt, ToolCall, ToolResult, Usage};

/// A run's events are always well-formed: `Started` is first, whatever opens is closed, and one
/// `Ended` is last. At most one text or reasoning message is open at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Started,
    /// With the message's id.
    TextStart(String),
    /// As `TextStart`, for a message whose whole text is one JSON value.
    JsonStart(String),
    Text(String),
    TextEnd,
    /// With the message's id.
    ReasoningStart(String),
    Reasoning(String),
    ReasoningEnd,
    /// The id of the assistant message that makes the call, and the call without its arguments.
    ToolCallStart(Box<(String, ToolCall)>),
    /// The call's id, and the next piece of its arguments.
    ToolCallArgs(Box<(String, String)>),
    ToolCallEnd(Box<ToolCall>),
    /// The id of the new tool message, and the result.
    ToolResult(Box<(String, ToolResult)>),
    State(Box<Value>),
    /// Known to apply to the state that the client has.
    StatePatch(json_patch::Patch),
    StepStarted(String),
    StepFinished(String),
    Drawn(Box<Drawn>),
    Custom(Box<(String, Value)>),
    Ended(Box<Ending>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    /// As the pipeline gave it.
    pub drawing: Drawing,
    /// Each chat card that it made or changed, whole, with the id of its activity message. Only chats get these.
    pub cards: Vec<(String, Card)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub usage: Vec<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// With the ids of any tool calls that the front end is to run.
    Success(Vec<String>),
    Interrupted(Vec<Interrupt>),
    Cancelled,
    Failed(Failure),
}

impl Event {
    /// The end of a run that used no model.
    pub fn ended(outcome: Outcome) -> Self {
        Event::Ended(Box::new(Ending { outcome, usage: Vec::new() }))
    }
}

impl Weigh for Event {
    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Event::Started | Event::TextEnd | Event::ReasoningEnd | Event::Ended(_) => 0,
                Event::TextStart(text) | Event::Text(text) | Event::Reasoning(text) => text.len(),
                other => weigh_json(other),
            }
    }
}
