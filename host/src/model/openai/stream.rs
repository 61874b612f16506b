//! The events of a streamed chat completion. Any field may be missing or null.

use helix_exchange::StopReason;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::pattern::Pattern;
use crate::model::draft::Draft;
use crate::model::fault::Fault;

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Usage>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    refusal: Option<String>,
    reasoning: Option<String>,
    /// The older name. Some servers send both, with the same text.
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<u64>,
    id: Option<String>,
    function: Option<Function>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// A piece of JSON text, or from some servers the whole object.
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

#[derive(Default)]
pub struct Decoder {
    /// The index and id that the server gave each of the draft's calls.
    calls: Vec<(Option<u64>, String)>,
    /// Of the last event that was parsed whole, if it added nothing but text.
    pattern: Pattern,
}

impl Decoder {
    pub fn read(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if data == "[DONE]" {
            draft.is_done = true;
            return Ok(());
        }
        if let Some(text) = self.pattern.text_of(data) {
            return draft.add_text(Some(text));
        }
        self.pattern.forget();
        let event: Event<'_> = serde_json::from_str(data)?;
        if let Some(error) = event.error {
            return Err(Fault::InStream(error.get().to_owned()));
        }
        if let Some(usage) = event.usage {
            draft.input_tokens = usage.prompt_tokens.or(draft.input_tokens);
            draft.output_tokens = usage.completion_tokens.or(draft.output_tokens);
        }
        let Some(choice) = event.choices.into_iter().flatten().next() else { return Ok(()) };
        if let Some(Delta { content, refusal, reasoning, reasoning_content, tool_calls }) = choice.delta {
            let some = |text: Option<String>| text.filter(|text| !text.is_empty());
            let (reasoning, refusal) = (some(reasoning).or(some(reasoning_content)), some(refusal));
            let calls = tool_calls.unwrap_or_default();
            if let Some(text) = content.filter(|_| reasoning.is_none() && refusal.is_none() && calls.is_empty()) {
                self.pattern.learn(data, text);
            }
            draft.add_reasoning(reasoning)?;
            draft.add_text(content.map(|text| serde_json::from_str(text.get())).transpose()?)?;
            draft.add_text(refusal)?;
            calls.into_iter().try_for_each(|call| self.read_call(call, draft))?;
        }
        match choice.finish_reason.as_deref() {
            None | Some("") => {}
            Some("error") => return Err(Fault::InStream(data.to_owned())),
            Some("length") => draft.stop_reason = Some(StopReason::Length),
            Some("content_filter") => draft.stop_reason = Some(StopReason::Filtered),
            Some(_) => draft.stop_reason = Some(StopReason::Finished),
        }
        Ok(())
    }

    fn read_call(&mut self, delta: CallDelta, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let Function { name, arguments } = delta.function.unwrap_or_default();
        let (id, name) = (delta.id.unwrap_or_default(), name.unwrap_or_default());
        let place = match self.continued_call(delta.index, &id, !name.is_empty()) {
            Some(place) => place,
            None => {
                let place = draft.start_call(&id)?;
                self.calls.push((delta.index, id));
                place
            }
        };
        if let Some(extra_content) = delta.extra_content {
            let data = json!({ "extra_content": extra_content }).to_string();
            draft.count_held(data.len());
            draft.set_provider_data(place, data);
        }
        match arguments {
            None => draft.extend_call(place, &name, ""),
            Some(Value::String(piece)) => draft.extend_call(place, &name, &piece),
            Some(whole) => draft.extend_call(place, &name, &whole.to_string()),
        }
    }

    /// Gemini sends no index, and some servers give every call the index 0.
    fn continued_call(&self, index: Option<u64>, id: &str, has_name: bool) -> Option<usize> {
        let has_id = !id.is_empty();
        match index {
            Some(_) => self.calls.iter().rposition(|call| call.0 == index && (!has_id || !has_name || call.1 == id)),
            None if has_id => self.calls.iter().rposition(|call| call.1 == id),
            None => self.calls.len().checked_sub(1).filter(|_| !has_name),
        }
    }
}
