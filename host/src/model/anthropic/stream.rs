//! The events of a streamed message. Any field may be missing or null.

use std::borrow::Cow;

use helix_exchange::StopReason;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::draft::Draft;
use crate::model::fault::Fault;

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    index: Option<u64>,
    content_block: Option<Box<Block>>,
    delta: Option<Delta>,
    message: Option<Started>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Block {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    name: Option<String>,
    text: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    data: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    text: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    partial_json: Option<String>,
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
struct Started {
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

/// A block that must go back, unchanged, with the tool call that follows it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Thought {
    Thinking { thinking: String, signature: String },
    RedactedThinking { data: String },
}

#[derive(Default)]
pub struct Decoder {
    /// The block index of each of the draft's calls.
    calls: Vec<Option<u64>>,
    /// Since the last call.
    thoughts: Vec<Thought>,
}

impl Decoder {
    pub fn read(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let event: Event<'_> = serde_json::from_str(data)?;
        match (&*event.kind, event.content_block, event.delta) {
            ("content_block_delta", _, Some(delta)) => self.extend_block(event.index, delta, draft)?,
            ("content_block_start", Some(block), _) => self.start_block(event.index, *block, draft)?,
            // Its count of output tokens is only a placeholder.
            ("message_start", ..) => draft.input_tokens = event.message.and_then(|message| message.usage?.all_input()),
            ("message_delta", _, delta) => {
                if let Some(usage) = event.usage {
                    draft.input_tokens = usage.all_input().max(draft.input_tokens);
                    draft.output_tokens = usage.output_tokens.or(draft.output_tokens);
                }
                draft.stop_reason = delta.and_then(|delta| delta.stop_reason).map(stop_reason).or(draft.stop_reason);
            }
            ("message_stop", ..) => draft.is_done = true,
            // A gateway's error may have no type.
            ("error" | "", ..) => return Err(Fault::InStream(data.to_owned())),
            _ => {}
        }
        Ok(())
    }

    fn start_block(&mut self, index: Option<u64>, block: Block, draft: &mut Draft<'_>) -> Result<(), Fault> {
        match block.kind.as_deref() {
            Some("text") => draft.add_text(block.text)?,
            Some("thinking") => {
                draft.count_held(size_of::<Thought>());
                self.thoughts.push(Thought::Thinking { thinking: String::new(), signature: String::new() });
                self.extend_thought(block.thinking, block.signature, draft)?;
            }
            Some("redacted_thinking") => {
                let data = block.data.unwrap_or_default();
                draft.count_held(size_of::<Thought>() + data.len());
                self.thoughts.push(Thought::RedactedThinking { data });
            }
            Some("tool_use") => {
                let place = draft.start_call(&block.id.unwrap_or_default())?;
                self.calls.push(index);
                if !self.thoughts.is_empty() {
                    draft.set_provider_data(place, json!({ "thinking": self.thoughts }).to_string());
                    self.thoughts.clear();
                }
                draft.extend_call(place, &block.name.unwrap_or_default(), "")?;
            }
            _ => {}
        }
        Ok(())
    }

    fn extend_block(&mut self, index: Option<u64>, delta: Delta, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if let Some(piece) = delta.partial_json
            && let Some(place) = self.calls.iter().rposition(|call| *call == index)
        {
            draft.extend_call(place, "", &piece)?;
        }
        self.extend_thought(delta.thinking, delta.signature, draft)?;
        draft.add_text(delta.text)
    }

    fn extend_thought(
        &mut self,
        text: Option<String>,
        seal: Option<String>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Fault> {
        if let Some(Thought::Thinking { thinking, signature }) = self.thoughts.last_mut() {
            draft.count_held(seal.as_ref().map_or(0, String::len));
            thinking.extend(text.as_deref());
            signature.extend(seal);
        }
        draft.add_reasoning(text)
    }
}

impl Usage {
    fn all_input(&self) -> Option<u64> {
        let counts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        counts.into_iter().flatten().reduce(u64::saturating_add)
    }
}

fn stop_reason(reason: String) -> StopReason {
    match reason.as_str() {
        "max_tokens" | "model_context_window_exceeded" => StopReason::Length,
        "refusal" => StopReason::Filtered,
        _ => StopReason::Finished,
    }
}
