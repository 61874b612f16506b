//! Reads `useChat`'s request.

use std::collections::{BTreeMap, HashSet};

use helix_exchange::{Answer, Failure, Message, Part, Role, ToolCall, ToolResult};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::encode::Reply;
use super::parts::{answer_id, read_origin, text_of};
use crate::attachments::drop_repeated_files;
use crate::protocol::agui::{Surroundings, surround};
use crate::protocol::bad_json;
use crate::protocol::uploads::linked_file;
use crate::run::{Memory, RunRequest};

pub struct Submission {
    pub request: RunRequest,
    pub reply: Reply,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChatRequest {
    id: Option<String>,
    messages: Option<Vec<UiMessage>>,
    /// The message that this request carries on, edits or regenerates.
    message_id: Option<String>,
    /// The app's own `body`, which may have any names and shapes.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct UiMessage {
    id: Option<String>,
    role: UiRole,
    parts: Option<Vec<UiPart>>,
    metadata: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum UiRole {
    System,
    User,
    Assistant,
}

/// The fields of every kind of part.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UiPart {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    url: Option<String>,
    media_type: Option<String>,
    filename: Option<String>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    state: Option<String>,
    input: Option<Value>,
    output: Option<Value>,
    error_text: Option<String>,
    approval: Option<Approval>,
    provider_executed: Option<bool>,
    provider_metadata: Option<Value>,
    call_provider_metadata: Option<Value>,
}

#[derive(Deserialize)]
struct Approval {
    id: String,
    approved: Option<bool>,
}

pub fn decode(body: &[u8]) -> Result<Submission, Failure> {
    let ChatRequest { id, messages, message_id, mut rest } = serde_json::from_slice(body).map_err(bad_json)?;
    let messages = match messages {
        Some(messages) => messages,
        None => Vec::from_iter(rest.shift_remove("message").map(serde_json::from_value).transpose().map_err(bad_json)?),
    };
    let mut request = RunRequest::new(id, None, Memory::Thread);
    let named = messages.iter().rfind(|message| message_id.is_some() && message.id == message_id);
    let reply = match named.filter(|message| message.role == UiRole::Assistant).or(messages.last()) {
        Some(message) if message.role == UiRole::Assistant => message.carry_on(&mut request),
        prompt => Reply::new(answer_id(prompt.and_then(|it| it.id.as_ref()).unwrap_or(&request.run_id))),
    };
    for message in messages {
        match message.role {
            UiRole::Assistant => request.messages.extend(message.into_answer()),
            UiRole::User => request.messages.push(message.into_prompt(Role::User)?),
            UiRole::System => request.messages.push(message.into_prompt(Role::System)?),
        }
    }
    surround(&mut request, surroundings(rest))?;
    Ok(Submission { request, reply })
}

/// Fields with AG-UI's names and shapes count as AG-UI's. All others are forwarded.
fn surroundings(mut fields: Map<String, Value>) -> Surroundings {
    fn take<T: DeserializeOwned>(fields: &mut Map<String, Value>, name: &str) -> Option<T> {
        let value = T::deserialize(fields.get(name)?).ok()?;
        fields.shift_remove(name).map(|_| value)
    }
    let objects = |list: Vec<Map<String, Value>>| list.into_iter().map(Value::Object).collect();
    // The SDK's own way to list tools is by name.
    let named = |tools: BTreeMap<String, Map<String, Value>>| {
        let describe = |(name, tool): (String, Map<String, Value>)| {
            let parameters = tool.get("parameters").or(tool.get("inputSchema"));
            json!({ "name": name, "description": tool.get("description"), "parameters": parameters })
        };
        tools.into_iter().map(describe).collect()
    };
    fields.shift_remove("trigger");
    Surroundings {
        state: take::<Map<_, _>>(&mut fields, "state").map(Value::Object),
        tools: take(&mut fields, "tools").map(objects).or_else(|| take(&mut fields, "tools").map(named)),
        context: take(&mut fields, "context").map(objects),
        resume: take(&mut fields, "resume"),
        forwarded_props: Some(Value::Object(fields)),
    }
}

impl UiMessage {
    /// Takes the approvals that this answer has been given, and tells how to go on writing it.
    fn carry_on(&self, request: &mut RunRequest) -> Reply {
        let mut reply = Reply::new(self.id.clone().unwrap_or_else(|| answer_id(&request.run_id)));
        for part in self.parts.iter().flatten() {
            let Some(call_id) = &part.tool_call_id else { continue };
            reply.calls.insert(call_id.clone());
            let responded = part.approval.as_ref().filter(|_| part.state.as_deref() == Some("approval-responded"));
            let Some(Approval { id, approved }) = responded else { continue };
            let approved = *approved == Some(true);
            reply.denied.extend((!approved).then(|| call_id.clone()));
            let payload = json!({ "approved": approved });
            request.answers.push(Answer { interrupt_id: id.clone(), status: "resolved".into(), payload });
        }
        reply
    }

    fn into_prompt(self, role: Role) -> Result<Message, Failure> {
        let mut parts = Vec::new();
        for part in self.parts.into_iter().flatten() {
            match (&*part.kind, part.url) {
                ("text", _) => parts.extend(part.text.filter(|text| !text.is_empty()).map(Part::Text)),
                ("file", Some(url)) => {
                    parts.push(Part::File(linked_file(part.filename, part.media_type.as_deref(), &url)?));
                }
                ("file", None) => return Err(Failure::bad_request("A message has a file part with no `url`.")),
                _ => {}
            }
        }
        drop_repeated_files(&mut parts);
        let client_fields = self.metadata.map(|metadata| Box::new(Map::from_iter([("metadata".into(), metadata)])));
        Ok(Message { client_fields, ..Message::new(self.id.unwrap_or_default(), role, parts) })
    }

    fn into_answer(self) -> Vec<Message> {
        let mut answer = Unpacking { id: self.id, ..Unpacking::default() };
        for part in self.parts.into_iter().flatten() {
            match &*part.kind {
                "step-start" => answer.end_step(),
                "text" => answer.add_text(Role::Assistant, part),
                "reasoning" => answer.add_text(Role::Reasoning, part),
                _ => answer.add_call(part),
            }
        }
        answer.end_step();
        answer.messages
    }
}

/// An assistant's UI message on its way back to the messages that it was made of.
#[derive(Default)]
struct Unpacking {
    id: Option<String>,
    messages: Vec<Message>,
    /// The ids of `messages`.
    taken: HashSet<String>,
    /// Where the step's own messages begin.
    step: usize,
    /// The step's results: the host's were stored before the front end gave its own.
    host_results: Vec<Message>,
    own_results: Vec<Message>,
}

impl Unpacking {
    fn start_message(&mut self, role: Role, stored_id: Option<&str>) {
        let id = match (stored_id.filter(|id| !self.taken.contains(*id)), &self.id) {
            (Some(id), _) => id.to_owned(),
            (None, Some(id)) => format!("{id}-{}", self.messages.len()),
            (None, None) => String::new(),
        };
        self.taken.insert(id.clone());
        self.messages.push(Message::new(id, role, Vec::new()));
    }

    fn add_text(&mut self, role: Role, part: UiPart) {
        let Some(text) = part.text.filter(|text| !text.is_empty()) else { return };
        self.start_message(role, read_origin(&part.provider_metadata.unwrap_or_default()).0);
        self.last().parts.push(Part::Text(text));
    }

    fn add_call(&mut self, part: UiPart) {
        let name = part.kind.strip_prefix("tool-").map(String::from).or(part.tool_name);
        let state = part.state.filter(|state| state != "input-streaming");
        let (Some(name), Some(call_id), Some(state)) = (name, part.tool_call_id, state) else { return };
        let metadata = part.call_provider_metadata.unwrap_or_default();
        let (stored_id, provider_data) = read_origin(&metadata);
        let is_parent = |last: &Message| last.role == Role::Assistant && stored_id.is_none_or(|id| id == last.id);
        if !self.messages[self.step..].last().is_some_and(is_parent) {
            self.start_message(Role::Assistant, stored_id);
        }
        let (arguments, provider_data) = (part.input.map(text_of).unwrap_or_default(), provider_data.map(Into::into));
        let parent = self.last();
        parent.tool_calls.push(ToolCall { id: call_id.clone(), name, arguments, provider_data });
        let result_id = format!("{}-result-{}", parent.id, parent.tool_calls.len());
        let (content, is_error) = match &*state {
            "output-available" => (part.output.map(text_of).unwrap_or_default(), false),
            "output-error" => (part.error_text.unwrap_or_default(), true),
            "output-denied" => ("The user did not approve this call.".into(), true),
            _ => return,
        };
        let by_host = part.provider_executed == Some(true) || state == "output-denied";
        let results = if by_host { &mut self.host_results } else { &mut self.own_results };
        results.push(Message::of_tool_result(result_id, ToolResult { call_id, content, is_error }));
    }

    fn last(&mut self) -> &mut Message {
        self.messages.last_mut().expect("a message was started")
    }

    fn end_step(&mut self) {
        self.messages.extend(self.host_results.drain(..).chain(self.own_results.drain(..)));
        self.step = self.messages.len();
    }
}
