//! Writes a run's events as AG-UI's. Absent fields are left out, since clients refuse null.

use helix_exchange::{Ending, Event, Interrupt, Outcome};
use serde::Serialize;
use serde_json::Value;

use super::snapshot::{CARD_ACTIVITY, CardContent, card_content};
use crate::protocol::sse::{self, Frames};

pub struct Encoder {
    thread_id: String,
    run_id: String,
    /// The open text or reasoning message.
    message_id: String,
    /// Its content frame up to the delta, made once for all of its tokens.
    content_frame: Vec<u8>,
    /// False for a client from before AG-UI 1.0, which refuses that outcome.
    pub knows_cancelled: bool,
    /// What a client that joins late needs before the run's own events.
    pub after_start: Frames,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
enum Wire<'a> {
    RunStarted {
        thread_id: &'a str,
        run_id: &'a str,
    },
    RunFinished {
        thread_id: &'a str,
        run_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        outcome: Option<WireOutcome<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        usage: Vec<WireUsage<'a>>,
    },
    RunError {
        message: &'a str,
        code: helix_exchange::Code,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        usage: Vec<WireUsage<'a>>,
    },
    TextMessageStart {
        message_id: &'a str,
        role: &'a str,
    },
    TextMessageEnd {
        message_id: &'a str,
    },
    ReasoningStart {
        message_id: &'a str,
    },
    ReasoningMessageStart {
        message_id: &'a str,
        role: &'a str,
    },
    ReasoningMessageEnd {
        message_id: &'a str,
    },
    ReasoningEnd {
        message_id: &'a str,
    },
    ReasoningEncryptedValue {
        subtype: &'a str,
        entity_id: &'a str,
        encrypted_value: &'a str,
    },
    ToolCallStart {
        tool_call_id: &'a str,
        tool_call_name: &'a str,
        parent_message_id: &'a str,
    },
    ToolCallArgs {
        tool_call_id: &'a str,
        delta: &'a str,
    },
    ToolCallEnd {
        tool_call_id: &'a str,
    },
    ToolCallResult {
        message_id: &'a str,
        tool_call_id: &'a str,
        content: &'a str,
        role: &'a str,
    },
    StateSnapshot {
        snapshot: &'a Value,
    },
    StateDelta {
        delta: &'a json_patch::Patch,
    },
    StepStarted {
        step_name: &'a str,
    },
    StepFinished {
        step_name: &'a str,
    },
    ActivitySnapshot {
        message_id: &'a str,
        activity_type: &'a str,
        content: CardContent<'a>,
        replace: bool,
    },
    Custom {
        name: &'a str,
        value: &'a Value,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum WireOutcome<'a> {
    Success { pending_tool_call_ids: &'a [String] },
    Interrupt { interrupts: &'a [Interrupt] },
    Cancelled,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireUsage<'a> {
    provider: &'a str,
    model: &'a str,
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
}

impl Encoder {
    pub fn new(thread_id: &str, run_id: &str) -> Self {
        Encoder {
            thread_id: thread_id.into(),
            run_id: run_id.into(),
            message_id: String::new(),
            content_frame: Vec::new(),
            knows_cancelled: true,
            after_start: Frames::default(),
        }
    }

    fn open(&mut self, content_type: &str, message_id: &str) {
        let mut frame = Frames::default();
        frame.raw("data: {\"type\":").json(content_type).raw(",\"messageId\":").json(message_id).raw(",\"delta\":");
        self.content_frame = frame.into_bytes();
        self.message_id = message_id.into();
    }

    fn ending<'a>(&'a self, ending: &'a Ending) -> Wire<'a> {
        let usage = ending.usage.iter().map(|usage| WireUsage {
            provider: &usage.provider,
            model: &usage.model,
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            total_tokens: usage.input_tokens.saturating_add(usage.output_tokens),
        });
        let usage = usage.collect();
        let outcome = match &ending.outcome {
            Outcome::Failed(failure) => return Wire::RunError { message: &failure.message, code: failure.code, usage },
            Outcome::Success(pending) if pending.is_empty() => None,
            Outcome::Success(pending) => Some(WireOutcome::Success { pending_tool_call_ids: pending }),
            Outcome::Interrupted(interrupts) => Some(WireOutcome::Interrupt { interrupts }),
            Outcome::Cancelled => self.knows_cancelled.then_some(WireOutcome::Cancelled),
        };
        Wire::RunFinished { thread_id: &self.thread_id, run_id: &self.run_id, outcome, usage }
    }
}

impl sse::Encoder for Encoder {
    fn encode(&mut self, event: &Event, frames: &mut Frames) {
        let mut send = |wire: Wire<'_>| frames.data(&wire);
        match event {
            Event::Text(delta) | Event::Reasoning(delta) => {
                _ = frames.raw(&self.content_frame).json(delta).raw("}\n\n")
            }
            Event::Started => {
                send(Wire::RunStarted { thread_id: &self.thread_id, run_id: &self.run_id });
                frames.raw(std::mem::take(&mut self.after_start).into_bytes());
            }
            Event::TextStart(message_id) | Event::JsonStart(message_id) => {
                self.open("TEXT_MESSAGE_CONTENT", message_id);
                send(Wire::TextMessageStart { message_id, role: "assistant" });
            }
            Event::TextEnd => send(Wire::TextMessageEnd { message_id: &self.message_id }),
            Event::ReasoningStart(message_id) => {
                self.open("REASONING_MESSAGE_CONTENT", message_id);
                send(Wire::ReasoningStart { message_id });
                send(Wire::ReasoningMessageStart { message_id, role: "reasoning" });
            }
            Event::ReasoningEnd => {
                send(Wire::ReasoningMessageEnd { message_id: &self.message_id });
                send(Wire::ReasoningEnd { message_id: &self.message_id });
            }
            Event::ToolCallStart(start) => {
                let (parent_message_id, call) = &**start;
                send(Wire::ToolCallStart { tool_call_id: &call.id, tool_call_name: &call.name, parent_message_id });
            }
            Event::ToolCallArgs(piece) => send(Wire::ToolCallArgs { tool_call_id: &piece.0, delta: &piece.1 }),
            Event::ToolCallEnd(call) => {
                send(Wire::ToolCallEnd { tool_call_id: &call.id });
                if let Some(encrypted_value) = &call.provider_data {
                    send(Wire::ReasoningEncryptedValue { subtype: "tool-call", entity_id: &call.id, encrypted_value });
                }
            }
            Event::ToolResult(message) => {
                let (message_id, result) = &**message;
                send(Wire::ToolCallResult {
                    message_id,
                    tool_call_id: &result.call_id,
                    content: &result.content,
                    role: "tool",
                });
            }
            Event::State(snapshot) => send(Wire::StateSnapshot { snapshot }),
            Event::StatePatch(delta) => send(Wire::StateDelta { delta }),
            Event::StepStarted(step_name) => send(Wire::StepStarted { step_name }),
            Event::StepFinished(step_name) => send(Wire::StepFinished { step_name }),
            Event::Drawn(drawn) => {
                for (message_id, card) in &drawn.cards {
                    let content = card_content(card);
                    send(Wire::ActivitySnapshot { message_id, activity_type: CARD_ACTIVITY, content, replace: true });
                }
            }
            Event::Custom(event) => send(Wire::Custom { name: &event.0, value: &event.1 }),
            Event::Ended(ending) => send(self.ending(ending)),
        }
    }
}
