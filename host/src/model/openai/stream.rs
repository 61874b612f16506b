//! The events of a streamed chat completion. Any field may be missing or null.

use helix_exchange::StopReason;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::model::draft::Draft;
use crate::model::fault::Fault;

#[derive(Deserialize)]
struct Event<'a> {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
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
    preamble: Preamble,
}

/// The fields before `choices`, such as the id and the model's name. They are half of an event and
/// the same in each, so they are parsed only once.
#[derive(Default)]
struct Preamble {
    /// From the opening brace to the comma. Empty if there is none to skip.
    text: String,
    is_known: bool,
    /// The last event without them.
    rest: String,
}

impl Preamble {
    fn skip<'a>(&'a mut self, data: &'a str) -> &'a str {
        if !std::mem::replace(&mut self.is_known, true) {
            let fields = data.split_once(r#","choices":"#).map_or("", |(fields, _)| fields);
            // Closing it shows that the fields are whole, at the top level, and of no interest.
            if let Ok(Event { choices: None, usage: None, error: None }) = serde_json::from_str(&format!("{fields}}}"))
            {
                self.text = format!("{fields},");
            }
        }
        let Some(rest) = data.strip_prefix(&self.text).filter(|_| !self.text.is_empty()) else { return data };
        self.rest.clear();
        self.rest.extend(["{", rest]);
        &self.rest
    }
}

impl Decoder {
    pub fn read(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if data == "[DONE]" {
            draft.is_done = true;
            return Ok(());
        }
        let event: Event<'_> = serde_json::from_str(self.preamble.skip(data))?;
        if let Some(error) = event.error {
            return Err(Fault::InStream(error.get().to_owned()));
        }
        if let Some(usage) = event.usage {
            draft.input_tokens = usage.prompt_tokens.or(draft.input_tokens);
            draft.output_tokens = usage.completion_tokens.or(draft.output_tokens);
        }
        let Some(choice) = event.choices.into_iter().flatten().next() else { return Ok(()) };
        if let Some(delta) = choice.delta {
            draft.add_reasoning(delta.reasoning.filter(|text| !text.is_empty()).or(delta.reasoning_content))?;
            draft.add_text(delta.content)?;
            draft.add_text(delta.refusal)?;
            delta.tool_calls.into_iter().flatten().try_for_each(|call| self.read_call(call, draft))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_fields_of_no_interest_are_skipped() {
        let mut preamble = Preamble::default();
        assert_eq!(preamble.skip(r#"{"id":"a","choices":[]}"#), r#"{"choices":[]}"#);
        assert_eq!(preamble.skip(r#"{"id":"a","usage":{}}"#), r#"{"usage":{}}"#);
        assert_eq!(preamble.skip(r#"{"id":"b","choices":[]}"#), r#"{"id":"b","choices":[]}"#);
        for kept in [r#"{"usage":{},"choices":[]}"#, r#"{"x":{"y":1,"choices":[]}}"#, r#"{"choices":[]}"#] {
            assert_eq!(Preamble::default().skip(kept), kept);
        }
    }
}
