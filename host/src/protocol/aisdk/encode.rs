//! Writes a run's events as a UI message stream. Version 5 of the SDK refuses any key that it does
//! not know, so chunks have only those that 5.0 had; approvals alone need version 6.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helix_exchange::{Ending, Event, Message, Outcome, Role, ToolCall, ToolResult};
use serde_json::json;

use super::parts::{self, answer_id, input_of, origin, value_of};
use crate::protocol::sse::{self, Frames};

/// The UI message that a run writes, as the client has it before the run.
pub struct Reply {
    id: String,
    /// The client fails on a result or an approval for any other call.
    pub calls: HashSet<String>,
    pub denied: HashSet<String>,
}

impl Reply {
    pub fn new(id: String) -> Reply {
        Reply { id, calls: HashSet::new(), denied: HashSet::new() }
    }
}

pub struct Encoder {
    reply: Reply,
    /// What earlier runs wrote of this UI message, for a client that starts it afresh.
    earlier: Vec<Arc<Message>>,
    /// The open text or reasoning part, and its delta chunk up to the delta.
    part_id: String,
    delta_frame: Vec<u8>,
    /// This run's calls that have no result, with the id of the message that made each.
    open_calls: HashMap<String, String>,
    /// A step is one turn of the model, with the results of its calls.
    in_step: bool,
}

impl Encoder {
    pub fn new(reply: Reply) -> Encoder {
        let (earlier, part_id, delta_frame, open_calls) = Default::default();
        Encoder { reply, earlier, part_id, delta_frame, open_calls, in_step: false }
    }

    /// For a run that began with these messages.
    pub fn rejoining(opening: &[Arc<Message>], run_id: &str) -> Encoder {
        let prompt = opening.iter().rposition(|message| message.role == Role::User && !message.is_action);
        let reply = Reply::new(answer_id(prompt.map_or(run_id, |prompt| &opening[prompt].id)));
        Encoder { earlier: opening[prompt.map_or(0, |prompt| prompt + 1)..].to_vec(), ..Encoder::new(reply) }
    }

    fn repeat_earlier(&mut self, frames: &mut Frames) {
        for message in std::mem::take(&mut self.earlier) {
            let (id, text) = (&message.id, message.text());
            match (message.role, &message.tool_call_id, &message.card) {
                (Role::Assistant | Role::Reasoning, ..) if !text.is_empty() => {
                    let kind = if message.role == Role::Assistant { "text" } else { "reasoning" };
                    self.start_part(kind, id, frames);
                    frames.raw(&self.delta_frame).json(&text).raw("}\n\n");
                    self.end_part(kind, frames);
                }
                (Role::Tool, Some(call_id), _) => {
                    let (call_id, content) = (call_id.clone(), text.into_owned());
                    self.result(&ToolResult { call_id, content, is_error: message.is_error }, frames);
                }
                (.., Some(card)) => frames.data(&parts::card(id, card)),
                _ => {}
            }
            for call in &message.tool_calls {
                self.start_call(id, call, frames);
                // Marked as the host's, or the page would run its own tools again.
                self.end_call(call, true, frames);
            }
        }
    }

    fn start_step(&mut self, frames: &mut Frames) {
        if !std::mem::replace(&mut self.in_step, true) {
            frames.raw("data: {\"type\":\"start-step\"}\n\n");
        }
    }

    fn finish_step(&mut self, frames: &mut Frames) {
        if std::mem::take(&mut self.in_step) {
            frames.raw("data: {\"type\":\"finish-step\"}\n\n");
        }
    }

    fn start_part(&mut self, kind: &str, id: &str, frames: &mut Frames) {
        self.start_step(frames);
        frames.data(&json!({ "type": format!("{kind}-start"), "id": id, "providerMetadata": origin(id, None) }));
        let mut frame = Frames::default();
        frame.raw("data: {\"type\":\"").raw(kind).raw("-delta\",\"id\":").json(id).raw(",\"delta\":");
        (self.part_id, self.delta_frame) = (id.to_owned(), frame.into_bytes());
    }

    fn end_part(&self, kind: &str, frames: &mut Frames) {
        frames.raw("data: {\"type\":\"").raw(kind).raw("-end\",\"id\":").json(&self.part_id).raw("}\n\n");
    }

    fn start_call(&mut self, message_id: &str, call: &ToolCall, frames: &mut Frames) {
        self.start_step(frames);
        self.reply.calls.insert(call.id.clone());
        self.open_calls.insert(call.id.clone(), message_id.to_owned());
        frames.data(&json!({ "type": "tool-input-start", "toolCallId": call.id, "toolName": call.name }));
    }

    fn end_call(&self, call: &ToolCall, by_host: bool, frames: &mut Frames) {
        let message_id = self.open_calls.get(&call.id).map_or("", String::as_str);
        let input = input_of(&call.arguments);
        // The page must not run a call whose arguments were cut off by a stop or a failure.
        let by_host = by_host || !input.is_object();
        let mut chunk = json!({
            "type": "tool-input-available",
            "toolCallId": call.id,
            "toolName": call.name,
            "input": input,
            "providerMetadata": origin(message_id, call.provider_data.as_deref()),
        });
        if by_host {
            chunk["providerExecuted"] = json!(true);
        }
        frames.data(&chunk);
    }

    /// `providerExecuted` keeps a page that answers tool results by itself from sending these back.
    fn result(&mut self, ToolResult { call_id, content, is_error }: &ToolResult, frames: &mut Frames) {
        if !self.reply.calls.contains(call_id) {
            return;
        }
        let (kind, field, value) = match is_error {
            true => ("tool-output-error", "errorText", json!(content)),
            false => ("tool-output-available", "output", value_of(content)),
        };
        frames.data(&if self.reply.denied.remove(call_id) && *is_error {
            json!({ "type": "tool-output-denied", "toolCallId": call_id })
        } else {
            json!({ "type": kind, "toolCallId": call_id, field: value, "providerExecuted": true })
        });
        if self.open_calls.remove(call_id).is_some() && self.open_calls.is_empty() {
            self.finish_step(frames);
        }
    }

    fn end(&mut self, ending: &Ending, frames: &mut Frames) {
        if let Outcome::Interrupted(interrupts) = &ending.outcome {
            for interrupt in interrupts {
                frames.data(&match interrupt.tool_call_id.as_ref().filter(|id| self.reply.calls.contains(*id)) {
                    Some(id) => {
                        json!({ "type": "tool-approval-request", "approvalId": interrupt.id, "toolCallId": id })
                    }
                    None => parts::question(interrupt),
                });
            }
        }
        self.finish_step(frames);
        frames.data(&match &ending.outcome {
            Outcome::Success(_) | Outcome::Interrupted(_) => json!({ "type": "finish" }),
            Outcome::Cancelled => json!({ "type": "abort" }),
            Outcome::Failed(failure) => json!({ "type": "error", "errorText": failure.message }),
        });
        frames.raw("data: [DONE]\n\n");
    }
}

impl sse::Encoder for Encoder {
    fn encode(&mut self, event: &Event, frames: &mut Frames) {
        let passing = |name: &str, data| json!({ "type": format!("data-{name}"), "data": data, "transient": true });
        match event {
            Event::Text(delta) | Event::Reasoning(delta) => _ = frames.raw(&self.delta_frame).json(delta).raw("}\n\n"),
            Event::Started => {
                frames.data(&json!({ "type": "start", "messageId": self.reply.id }));
                self.repeat_earlier(frames);
            }
            Event::TextStart(id) | Event::JsonStart(id) => self.start_part("text", id, frames),
            Event::TextEnd => self.end_part("text", frames),
            Event::ReasoningStart(id) => self.start_part("reasoning", id, frames),
            Event::ReasoningEnd => self.end_part("reasoning", frames),
            Event::ToolCallStart(start) => self.start_call(&start.0, &start.1, frames),
            Event::ToolCallArgs(piece) => {
                frames.data(&json!({ "type": "tool-input-delta", "toolCallId": piece.0, "inputTextDelta": piece.1 }));
            }
            Event::ToolCallEnd(call) => self.end_call(call, false, frames),
            Event::ToolResult(message) => self.result(&message.1, frames),
            Event::State(state) => frames.data(&passing("state", json!(state))),
            Event::StatePatch(patch) => frames.data(&passing("state-patch", json!(patch))),
            Event::StepStarted(name) => frames.data(&passing("step", json!({ "name": name, "done": false }))),
            Event::StepFinished(name) => frames.data(&passing("step", json!({ "name": name, "done": true }))),
            Event::Drawn(drawn) => drawn.cards.iter().for_each(|(id, card)| frames.data(&parts::card(id, card))),
            Event::Custom(event) => frames.data(&json!({ "type": format!("data-{}", event.0), "data": event.1 })),
            Event::Ended(ending) => self.end(ending, frames),
        }
    }
}
