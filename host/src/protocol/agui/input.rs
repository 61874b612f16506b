//! Reads a `RunAgentInput` leniently: unknown fields are ignored, and null is absent.

use std::borrow::Cow;

use helix_exchange::{Answer, Failure, File, Message, Part, Role, Source, ToolCall, names};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::attachments::{drop_repeated_files, file_from_base64};
use crate::protocol::bad_json;
use crate::protocol::uploads::linked_file;
use crate::run::{Memory, RunRequest};
use crate::surface::Action;

/// How the context entry begins in which a page with CopilotKit's renderer lists its catalogs.
const CATALOG_CONTEXT: &str = "A2UI catalog capabilities";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunAgentInput<'a> {
    #[serde(alias = "threadID")]
    thread_id: Option<String>,
    #[serde(alias = "runID")]
    run_id: Option<String>,
    #[serde(borrow)]
    messages: Option<Vec<WireMessage<'a>>>,
    state: Option<Value>,
    tools: Option<Vec<Value>>,
    context: Option<Vec<Value>>,
    forwarded_props: Option<Value>,
    resume: Option<Vec<Answer>>,
    protocol_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireMessage<'a> {
    id: Option<String>,
    #[serde(borrow)]
    role: Cow<'a, str>,
    content: Option<&'a RawValue>,
    tool_calls: Option<Vec<WireToolCall>>,
    tool_call_id: Option<String>,
    error: Option<String>,
    name: Option<Value>,
    metadata: Option<Value>,
    encrypted_value: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireToolCall {
    id: String,
    function: WireFunction,
    encrypted_value: Option<String>,
}

#[derive(Deserialize)]
struct WireFunction {
    name: String,
    arguments: Option<String>,
}

/// The fields of every shape of part, current and from before 1.0.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WirePart {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    source: Option<WireSource>,
    metadata: Option<Value>,
    mime_type: Option<String>,
    data: Option<String>,
    url: Option<String>,
    id: Option<String>,
    filename: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireSource {
    #[serde(rename = "type")]
    kind: String,
    value: String,
    mime_type: Option<String>,
}

pub fn decode(body: &[u8]) -> Result<RunRequest, Failure> {
    let input: RunAgentInput<'_> = serde_json::from_slice(body).map_err(bad_json)?;
    let mut request = RunRequest::new(input.thread_id, input.run_id, Memory::Thread);
    for message in input.messages.unwrap_or_default() {
        request.messages.extend(message.decode()?);
    }
    request.protocol_version = input.protocol_version;
    let RunAgentInput { state, tools, context, forwarded_props, resume, .. } = input;
    surround(&mut request, Surroundings { state, tools, context, forwarded_props, resume })?;
    Ok(request)
}

/// What a chat sends beside its messages.
pub struct Surroundings {
    pub state: Option<Value>,
    pub tools: Option<Vec<Value>>,
    pub context: Option<Vec<Value>>,
    pub forwarded_props: Option<Value>,
    pub resume: Option<Vec<Answer>>,
}

/// Makes them the headers and properties that pipelines get from every chat client.
pub fn surround(request: &mut RunRequest, given: Surroundings) -> Result<(), Failure> {
    request.state = given.state;
    request.answers.extend(given.resume.into_iter().flatten());
    let prop = |name| given.forwarded_props.as_ref()?.get(name).filter(|value| !value.is_null());
    request.action = prop("a2uiAction").cloned().map(Action::parse).transpose()?;
    let is_catalog = |entry: &Value| entry["description"].as_str().is_some_and(|it| it.starts_with(CATALOG_CONTEXT));
    request.can_draw = request.action.is_some()
        || prop("a2uiCatalogAvailable") == Some(&Value::Bool(true))
        || given.context.iter().flatten().any(is_catalog);

    request.headers.insert(names::AGUI_THREAD_ID.into(), request.thread_id.clone());
    request.headers.insert(names::AGUI_RUN_ID.into(), request.run_id.clone());
    let if_any = |list: Option<Vec<Value>>| list.filter(|list| !list.is_empty()).map(Value::Array);
    request.headers.extend(if_any(given.tools).map(|tools| (names::AGUI_TOOLS.into(), tools.to_string())));
    request.properties.extend(if_any(given.context).map(|context| (names::AGUI_CONTEXT.into(), context)));
    let props = given.forwarded_props.filter(|props| props.as_object().is_none_or(|fields| !fields.is_empty()));
    request.properties.extend(props.map(|props| (names::AGUI_FORWARDED_PROPS.into(), props)));
    Ok(())
}

impl WireMessage<'_> {
    /// None for an activity message: only the host's own record of a surface counts.
    fn decode(self) -> Result<Option<Message>, Failure> {
        let role = match &*self.role {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            "tool" => Role::Tool,
            "system" | "developer" => Role::System,
            "reasoning" => Role::Reasoning,
            "activity" => return Ok(None),
            _ => {
                let roles = "user, assistant, tool, system, developer, reasoning or activity";
                return Err(Failure::bad_request(format!("A message's role must be {roles}.")));
            }
        };
        let mut parts = self.content.map(decode_content).transpose()?.unwrap_or_default();
        let error = self.error.filter(|error| !error.is_empty());
        let is_error = error.is_some();
        if parts.is_empty() {
            parts.extend(error.map(Part::Text));
        }
        let fields = [("name", self.name), ("metadata", self.metadata), ("encryptedValue", self.encrypted_value)];
        let fields: Map<_, _> = fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        Ok(Some(Message {
            tool_calls: self.tool_calls.into_iter().flatten().map(WireToolCall::decode).collect(),
            tool_call_id: self.tool_call_id,
            is_error,
            client_fields: (!fields.is_empty()).then(|| Box::new(fields)),
            ..Message::new(self.id.unwrap_or_default(), role, parts)
        }))
    }
}

impl WireToolCall {
    fn decode(self) -> ToolCall {
        let WireFunction { name, arguments } = self.function;
        ToolCall { id: self.id, name, arguments: arguments.unwrap_or_default(), provider_data: self.encrypted_value }
    }
}

fn decode_content(content: &RawValue) -> Result<Vec<Part>, Failure> {
    let mut parts = if content.get().starts_with('[') {
        let parts: Vec<WirePart> = serde_json::from_str(content.get()).map_err(bad_json)?;
        parts.into_iter().map(WirePart::decode).collect::<Result<_, _>>()?
    } else {
        vec![Part::Text(serde_json::from_str(content.get()).map_err(bad_json)?)]
    };
    parts.retain(|part| part.as_text() != Some(""));
    drop_repeated_files(&mut parts);
    Ok(parts)
}

impl WirePart {
    fn decode(self) -> Result<Part, Failure> {
        if self.kind == "text" {
            return Ok(Part::Text(self.text.unwrap_or_default()));
        }
        let name = self.filename.or_else(|| Some(self.metadata?.get("filename")?.as_str()?.to_owned()));
        let (kind, value, media_type) = match (self.source, self.data, self.url, self.id) {
            (Some(source), ..) => (source.kind, source.value, source.mime_type),
            (_, Some(data), ..) => ("data".into(), data, self.mime_type),
            (_, _, Some(url), _) => ("url".into(), url, self.mime_type),
            (_, _, _, Some(handle)) => ("file".into(), handle, self.mime_type),
            _ => return Err(Failure::bad_request("A message has a part that is not text and has no `source`.")),
        };
        let is_linked_media =
            matches!(&*self.kind, "image" | "audio" | "video") && kind != "data" && !value.starts_with("data:");
        let media_type = media_type.or_else(|| is_linked_media.then(|| format!("{}/*", self.kind)));
        Ok(Part::File(match &*kind {
            "data" if !value.starts_with("data:") => file_from_base64(name, &media_type.unwrap_or_default(), &value)?,
            "data" | "url" => linked_file(name, media_type.as_deref(), &value)?,
            "file" => File { name, media_type: media_type.unwrap_or_default(), source: Source::Handle(value) },
            _ => return Err(Failure::bad_request("A part's `source.type` must be data, url or file.")),
        }))
    }
}
