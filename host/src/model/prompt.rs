//! Makes a conversation that providers accept out of any list of messages.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helix_exchange::pipe::weigh_json;
use helix_exchange::{ChatRequest, Code, Failure, Message, Part, Role, Tool, ToolCall, ToolResult};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::provider::Model;

/// The usual figure for English and for code. Other scripts count a token for each character.
const BYTES_PER_TOKEN: usize = 4;
/// About what the large providers charge for a photograph.
const TOKENS_PER_FILE: usize = 1500;
/// The role and the separators that a chat template adds.
const TOKENS_PER_MESSAGE: usize = 4;
const NO_RESULT: &str = "This call was not run.";

pub struct Prompt {
    pub system: Option<String>,
    pub entries: Vec<Entry>,
    pub tools: Vec<Tool>,
    max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    /// Every call id in the conversation, trimmed parts too.
    pub used_call_ids: HashSet<String>,
}

/// A user's message, or the model's with the result of each of its calls.
pub struct Entry {
    pub message: Arc<Message>,
    results: Vec<Option<Arc<Message>>>,
}

impl Prompt {
    pub fn new(request: ChatRequest) -> Result<Prompt, Failure> {
        let ChatRequest { system, messages, mut tools, context_tokens, max_tokens, temperature, .. } = request;
        // Many chat templates take one system message only, and only at the start.
        let own = messages.iter().filter(|message| message.role == Role::System).map(|message| message.text().into());
        let system = system.into_iter().chain(own).filter(|text| !text.is_empty()).reduce(|a, b| a + "\n\n" + &b);
        tools.iter_mut().for_each(|tool| make_object_schema(&mut tool.parameters));
        let entries = pair_calls_with_results(&messages);
        let used_call_ids = entries.iter().flat_map(|entry| &entry.message.tool_calls).map(|c| c.id.clone()).collect();
        let mut prompt = Prompt { system, entries, tools, max_tokens, temperature, used_call_ids };
        if let Some(limit) = context_tokens {
            prompt.trim(limit as usize)?;
        }
        Ok(prompt)
    }

    pub fn estimated_tokens(&self) -> usize {
        let tools: usize = self.tools.iter().map(|tool| weigh_json(tool) / BYTES_PER_TOKEN).sum();
        let entries: usize = self.entries.iter().map(Entry::estimated_tokens).sum();
        self.system.as_deref().map_or(0, estimate_tokens) + tools + entries
    }

    /// The lower of the guest's limit and the operator's.
    pub fn token_limit(&self, model: &Model) -> Option<u32> {
        self.max_tokens.into_iter().chain(model.max_tokens).min()
    }

    pub fn files(&self) -> impl Iterator<Item = &helix_exchange::File> {
        self.entries.iter().flat_map(|entry| entry.message.files())
    }

    /// Drops whole turns, oldest first, then the oldest steps of the last turn.
    fn trim(&mut self, limit: usize) -> Result<(), Failure> {
        let mut total = self.estimated_tokens();
        let question = self.entries.iter().rposition(Entry::is_user);
        let last = self.entries.len() - 1;
        let (mut index, mut in_dropped_turn) = (0, false);
        self.entries.retain(|entry| {
            let is_earlier_turn = question.is_some_and(|question| index < question);
            let is_needed = Some(index) == question || index == last;
            let drop = !is_needed && (total > limit || (in_dropped_turn && is_earlier_turn && !entry.is_user()));
            if drop {
                total -= entry.estimated_tokens();
            }
            (index, in_dropped_turn) = (index + 1, drop);
            !drop
        });
        if total <= limit {
            return Ok(());
        }
        // Some servers would drop the excess in silence, and answer as if they had read it.
        let message = format!(
            "This turn alone takes about {total} tokens, and the model has room for {limit} (`context-tokens`)."
        );
        Err(Failure::new(Code::TooLarge, message))
    }
}

/// A result belongs to the latest call with its id. One that has no call is dropped.
fn pair_calls_with_results(messages: &[Arc<Message>]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::with_capacity(messages.len());
    let mut unanswered = HashMap::new();
    for message in messages {
        match message.role {
            Role::User => entries.push(Entry { message: message.clone(), results: Vec::new() }),
            Role::Assistant if !message.tool_calls.is_empty() || !message.text().trim().is_empty() => {
                let calls = message.tool_calls.iter().enumerate();
                unanswered.extend(calls.map(|(place, call)| (call.id.as_str(), (entries.len(), place))));
                entries.push(Entry { message: message.clone(), results: vec![None; message.tool_calls.len()] });
            }
            Role::Tool => {
                if let Some((entry, place)) = message.tool_call_id.as_deref().and_then(|id| unanswered.remove(id)) {
                    entries[entry].results[place] = Some(message.clone());
                }
            }
            Role::Assistant | Role::System | Role::Reasoning | Role::Activity => {}
        }
    }
    if entries.is_empty() {
        entries.push(Entry { message: Arc::default(), results: Vec::new() });
    }
    entries
}

impl Entry {
    pub fn is_user(&self) -> bool {
        self.message.role == Role::User
    }

    /// Each call with its result, which is made up for a call that never got one.
    pub fn calls(&self) -> impl Iterator<Item = (&ToolCall, ToolResult)> {
        self.message.tool_calls.iter().zip(&self.results).map(|(call, result)| {
            let content = result.as_ref().map_or(Cow::Borrowed(NO_RESULT), |result| result.text()).into_owned();
            let is_error = result.as_ref().is_none_or(|result| result.is_error);
            (call, ToolResult { call_id: call.id.clone(), content, is_error })
        })
    }

    fn estimated_tokens(&self) -> usize {
        let of_part = |part: &Part| part.as_text().map_or(TOKENS_PER_FILE, estimate_tokens);
        let of_message = |message: &Arc<Message>| TOKENS_PER_MESSAGE + message.parts.iter().map(of_part).sum::<usize>();
        let calls = self.message.tool_calls.iter().map(|call| estimate_tokens(&call.arguments) + TOKENS_PER_MESSAGE);
        of_message(&self.message) + calls.chain(self.results.iter().flatten().map(of_message)).sum::<usize>()
    }
}

pub fn estimate_tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(BYTES_PER_TOKEN) + text.chars().count() - ascii
}

/// A call's arguments, or `{}` where the model wrote something that its server would refuse.
pub fn object_arguments(call: &ToolCall) -> &RawValue {
    let written = serde_json::from_str(&call.arguments).ok().filter(|json: &&RawValue| json.get().starts_with('{'));
    written.unwrap_or_else(|| serde_json::from_str("{}").expect("fixed JSON"))
}

fn make_object_schema(schema: &mut Value) {
    if !schema.is_object() {
        *schema = json!({});
    }
    if let Value::Object(fields) = schema {
        fields.entry("type").or_insert(json!("object"));
        fields.entry("properties").or_insert(json!({}));
    }
}
