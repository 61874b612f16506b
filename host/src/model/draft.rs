//! A model's reply as it arrives, whichever API carries it.

use std::collections::HashSet;

use helix_exchange::{Chunk, RunScope, Sink, StopReason, ToolCall, Turn, Usage, new_id};

use super::fault::Fault;
use super::prompt::estimate_tokens;
use super::provider::Model;

/// Far more than a model makes on purpose, and few enough to search one by one.
const MAX_CALLS_PER_TURN: usize = 128;
/// What a queued chunk costs besides its text, so that tiny ones count too.
const BYTES_PER_CHUNK: usize = size_of::<Chunk>();

/// Dropping it charges the run for the tokens, so that a cancelled call is not free.
pub struct Draft<'a> {
    out: &'a mut dyn Sink,
    scope: &'a RunScope,
    model: &'a Model,
    used_call_ids: HashSet<String>,
    estimated_input: usize,
    text: String,
    reasoning_tokens: usize,
    unspent_bytes: usize,
    calls: Vec<ToolCall>,
    pub has_output: bool,
    /// The provider's last event has come.
    pub is_done: bool,
    pub stop_reason: Option<StopReason>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl<'a> Draft<'a> {
    pub fn new(
        out: &'a mut dyn Sink,
        scope: &'a RunScope,
        model: &'a Model,
        used_call_ids: HashSet<String>,
        estimated_input: usize,
    ) -> Self {
        Draft {
            out,
            scope,
            model,
            used_call_ids,
            estimated_input,
            text: String::new(),
            reasoning_tokens: 0,
            unspent_bytes: 0,
            calls: Vec::new(),
            has_output: false,
            is_done: false,
            stop_reason: None,
            input_tokens: None,
            output_tokens: None,
        }
    }

    pub fn add_text(&mut self, text: Option<String>) -> Result<(), Fault> {
        let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(()) };
        self.text.push_str(&text);
        self.push(text.len(), Chunk::Text(text))
    }

    pub fn add_reasoning(&mut self, text: Option<String>) -> Result<(), Fault> {
        let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(()) };
        self.reasoning_tokens += estimate_tokens(&text);
        self.push(text.len(), Chunk::Reasoning(text))
    }

    /// Gives the call's place in the turn. Some servers send no id, or the same one every turn,
    /// and clients tell calls apart by it: such a call gets a new one.
    pub fn start_call(&mut self, id: &str) -> Result<usize, Fault> {
        if self.calls.len() == MAX_CALLS_PER_TURN {
            return Err(Fault::Unreadable(format!("more than {MAX_CALLS_PER_TURN} tool calls in one turn")));
        }
        let is_fresh = !id.is_empty() && self.used_call_ids.insert(id.to_owned());
        self.unspent_bytes += id.len();
        self.calls.push(ToolCall { id: if is_fresh { id.to_owned() } else { new_id() }, ..ToolCall::default() });
        Ok(self.calls.len() - 1)
    }

    /// Nothing of a call goes out before its name is known.
    pub fn extend_call(&mut self, place: usize, name: &str, arguments: &str) -> Result<(), Fault> {
        let call = &mut self.calls[place];
        call.arguments.push_str(arguments);
        self.unspent_bytes += arguments.len();
        let piece = match (call.name.is_empty(), name.is_empty()) {
            (true, false) => {
                name.clone_into(&mut call.name);
                call.arguments.clone()
            }
            (false, _) if !arguments.is_empty() => arguments.to_owned(),
            _ => return Ok(()),
        };
        let piece = ToolCall { id: call.id.clone(), name: call.name.clone(), arguments: piece, provider_data: None };
        self.push(piece.id.len() + piece.name.len(), Chunk::ToolCallDelta(Box::new(piece)))
    }

    pub fn set_provider_data(&mut self, place: usize, data: String) {
        self.calls[place].provider_data = Some(data);
    }

    /// Counts bytes that are kept for the provider and never put out.
    pub fn count_held(&mut self, bytes: usize) {
        self.unspent_bytes += bytes;
    }

    fn push(&mut self, bytes: usize, chunk: Chunk) -> Result<(), Fault> {
        self.has_output = true;
        self.unspent_bytes += bytes + BYTES_PER_CHUNK;
        Ok(self.out.push(chunk)?)
    }

    pub async fn flush(&mut self) -> Result<(), Fault> {
        self.scope.model_output.spend(std::mem::take(&mut self.unspent_bytes) as u64)?;
        self.out.flush().await;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<Turn, Fault> {
        let cut_short = self.stop_reason.filter(|reason| matches!(reason, StopReason::Length | StopReason::Filtered));
        if let Some(reason) = cut_short {
            tracing::warn!(run = %self.scope.run_id, model = self.model.name, ?reason, "an answer was cut short");
        }
        for place in 0..self.calls.len() {
            if self.calls[place].name.is_empty() {
                return Err(Fault::Unreadable("a tool call with no name".into()));
            }
            if self.calls[place].arguments.trim().is_empty() {
                // A call that was cut off before its arguments must not pass for one that has none.
                let is_unfinished = cut_short.is_some() && place + 1 == self.calls.len();
                self.extend_call(place, "", if is_unfinished { "{" } else { "{}" })?;
            }
            self.out.push(Chunk::ToolCall(Box::new(self.calls[place].clone())))?;
        }
        // Gemini says `stop` with calls pending, so the calls decide.
        let stop_reason =
            cut_short.unwrap_or(if self.calls.is_empty() { StopReason::Finished } else { StopReason::ToolCalls });
        Ok(Turn {
            text: self.text.clone(),
            tool_calls: self.calls.clone(),
            stop_reason,
            input_tokens: self.input_tokens.unwrap_or(0),
            output_tokens: self.output_tokens.unwrap_or(0),
        })
    }

    fn estimated_output(&self) -> usize {
        let calls: usize = self.calls.iter().map(|call| estimate_tokens(&call.arguments)).sum();
        estimate_tokens(&self.text) + self.reasoning_tokens + calls
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if self.input_tokens.is_some() || self.output_tokens.is_some() {
            self.scope.record_usage(Usage {
                provider: self.model.provider.id.clone(),
                model: self.model.name.clone(),
                input_tokens: self.input_tokens.unwrap_or(0),
                output_tokens: self.output_tokens.unwrap_or(0),
            });
        }
        // An estimate counts against the budget, but is never reported as usage.
        let input = if self.input_tokens.is_none() { self.estimated_input } else { 0 };
        let output = if self.output_tokens.is_none() { self.estimated_output() } else { 0 };
        _ = self.scope.tokens.spend((input + output) as u64);
    }
}
