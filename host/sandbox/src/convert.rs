//! Between the host's types and the WIT's. All that comes from a guest is checked here.

use helix_exchange::{
    Blob, Body, Chunk, Code, Drawing, Exchange, Failure, File, Interrupt, Message, Part, Role, Source, StopReason,
    Tool, ToolCall, ToolResult, Turn,
};
use serde::de::DeserializeOwned;

use crate::bindings::{data, model};

/// What a guest may make the host hold with `files.create`.
const MAX_CREATED_FILE_BYTES: usize = 1 << 20;
const MAX_CREATED_FILES: usize = 16;
/// A parsed value takes some 100 bytes of the host's memory, however short its text.
const MAX_JSON_VALUES: usize = 100_000;
/// Long enough for any explanation that a person would read.
const MAX_FAILURE_BYTES: usize = 2000;

pub fn parse_json<T: DeserializeOwned>(what: &str, text: &str) -> Result<T, Failure> {
    let invalid = |error: &dyn std::error::Error| {
        let cause = error.to_string();
        // The cause may quote a whole value.
        let cause = &cause[..cause.floor_char_boundary(MAX_FAILURE_BYTES)];
        Failure::new(Code::InvalidOutput, format!("The pipeline wrote invalid {what}: {cause}."))
    };
    crate::count_json_values(text.as_bytes(), MAX_JSON_VALUES).map_err(|error| invalid(&error))?;
    serde_json::from_str(text).map_err(|error| invalid(&error))
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| "null".into())
}

/// The files that a guest knows by number, and the conversions that need those numbers.
#[derive(Default)]
pub struct Files {
    known: Vec<File>,
    created: usize,
}

impl Files {
    pub fn bytes(&self, id: u32) -> Result<&[u8], Failure> {
        Ok(match &self.get(id)?.source {
            Source::Blob(Blob { bytes: Some(bytes), .. }) => bytes,
            _ => &[],
        })
    }

    pub fn create(&mut self, media_type: String, name: Option<String>, bytes: Vec<u8>) -> Result<data::Media, Failure> {
        self.created += 1;
        let label_bytes = media_type.len() + name.as_ref().map_or(0, String::len);
        if self.created > MAX_CREATED_FILES || bytes.len().max(label_bytes) > MAX_CREATED_FILE_BYTES {
            let message = format!("A pipeline may create {MAX_CREATED_FILES} files of 1 MiB in one run.");
            return Err(Failure::new(Code::OutputLimit, message));
        }
        Ok(self.media(&File { name, media_type, source: Source::Blob(Blob::new(bytes.into())) }))
    }

    fn get(&self, id: u32) -> Result<&File, Failure> {
        let unknown = || Failure::new(Code::InvalidOutput, "The pipeline named a file that it was not given.");
        self.known.get(id as usize).ok_or_else(unknown)
    }

    fn media(&mut self, file: &File) -> data::Media {
        let id = self.known.iter().position(|known| known == file).unwrap_or_else(|| {
            self.known.push(file.clone());
            self.known.len() - 1
        });
        let size = if let Source::Blob(blob) = &file.source { blob.size } else { 0 };
        data::Media { id: id as u32, media_type: file.media_type.clone(), name: file.name.clone(), size: size as u32 }
    }

    fn parts_for_guest(&mut self, parts: &[Part]) -> Vec<data::Part> {
        let convert = |part: &Part| match part {
            Part::Text(text) => data::Part::Text(text.clone()),
            Part::File(file) => data::Part::Media(self.media(file)),
        };
        parts.iter().map(convert).collect()
    }

    fn parts_from_guest(&self, parts: Vec<data::Part>) -> Result<Vec<Part>, Failure> {
        let convert = |part| match part {
            data::Part::Text(text) => Ok(Part::Text(text)),
            data::Part::Media(media) => self.get(media.id).cloned().map(Part::File),
        };
        parts.into_iter().map(convert).collect()
    }

    pub fn exchange_for_guest(&mut self, exchange: &Exchange, config: &str) -> data::Exchange {
        let identity = |caller: &helix_exchange::Caller| data::Identity {
            subject: caller.subject.clone(),
            claims: to_json(&caller.claims),
        };
        data::Exchange {
            body: match &exchange.body {
                Body::Text(text) => data::Body::Text(text.clone()),
                Body::Json(value) => data::Body::Json(value.to_string()),
                Body::Parts(parts) => data::Body::Parts(self.parts_for_guest(parts)),
            },
            headers: exchange.headers.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            properties: exchange.properties.iter().map(|(name, value)| (name.to_string(), to_json(value))).collect(),
            caller: exchange.scope.caller.as_ref().map(identity),
            config: config.to_owned(),
        }
    }

    pub fn body_from_guest(&self, body: data::Body) -> Result<Body, Failure> {
        Ok(match body {
            data::Body::Text(text) => Body::Text(text),
            data::Body::Json(json) => Body::Json(parse_json("JSON", &json)?),
            data::Body::Parts(parts) => Body::from_parts(self.parts_from_guest(parts)?),
        })
    }

    /// None for what only front ends show.
    pub fn message_for_guest(&mut self, message: &Message) -> Option<data::Message> {
        let text = || message.text().into_owned();
        Some(match message.role {
            Role::System => data::Message::System(text()),
            Role::User => data::Message::User(self.parts_for_guest(&message.parts)),
            Role::Assistant => data::Message::Assistant(data::AssistantMessage {
                text: text(),
                tool_calls: message.tool_calls.iter().cloned().map(Into::into).collect(),
            }),
            Role::Tool => data::Message::Tool(data::ToolResult {
                call_id: message.tool_call_id.clone()?,
                content: text(),
                is_error: message.is_error,
            }),
            Role::Reasoning | Role::Activity => return None,
        })
    }

    pub fn message_from_guest(&self, message: data::Message) -> Result<Message, Failure> {
        Ok(match message {
            data::Message::System(text) => Message::of_text("", Role::System, text),
            data::Message::User(parts) => Message::new("", Role::User, self.parts_from_guest(parts)?),
            data::Message::Assistant(message) => Message {
                tool_calls: message.tool_calls.into_iter().map(Into::into).collect(),
                ..Message::of_text("", Role::Assistant, message.text)
            },
            data::Message::Tool(result) => Message::of_tool_result("", result.into()),
        })
    }

    /// None for a piece of a tool call: guests see calls whole.
    pub fn chunk_for_guest(&mut self, chunk: Chunk) -> Option<data::Chunk> {
        Some(match chunk {
            Chunk::Text(text) => data::Chunk::Text(text),
            Chunk::Reasoning(text) => data::Chunk::Reasoning(text),
            Chunk::Json(value) => data::Chunk::Json(value.to_string()),
            Chunk::Media(file) => data::Chunk::Media(self.media(&file)),
            Chunk::ToolCallDelta(_) => return None,
            Chunk::ToolCall(call) => data::Chunk::ToolCall((*call).into()),
            Chunk::ToolResult(result) => data::Chunk::ToolResult((*result).into()),
            Chunk::State(state) => data::Chunk::State(state.to_string()),
            Chunk::StatePatch(patch) => data::Chunk::StatePatch(to_json(&patch)),
            Chunk::StepStarted(name) => data::Chunk::StepStarted(name),
            Chunk::StepFinished(name) => data::Chunk::StepFinished(name),
            Chunk::Drawing(drawing) => match *drawing {
                Drawing::Surface(surface) => data::Chunk::Surface(to_json(&surface)),
                Drawing::Messages(messages) => data::Chunk::A2ui(to_json(&messages)),
            },
            Chunk::Interrupt(interrupt) => data::Chunk::Interrupt(data::Interrupt {
                id: interrupt.id,
                reason: interrupt.reason,
                message: interrupt.message,
                tool_call_id: interrupt.tool_call_id,
                response_schema: interrupt.response_schema.as_ref().map(to_json),
                expires_at: interrupt.expires_at,
            }),
            Chunk::SetHeader(header) => data::Chunk::SetHeader(*header),
            Chunk::SetProperty(property) => data::Chunk::SetProperty((property.0, property.1.to_string())),
            Chunk::Custom(event) => data::Chunk::Custom((event.0, event.1.to_string())),
        })
    }

    pub fn chunk_from_guest(&self, chunk: data::Chunk) -> Result<Chunk, Failure> {
        let drawing = |drawing| Chunk::Drawing(Box::new(drawing));
        Ok(match chunk {
            data::Chunk::Text(text) => Chunk::Text(text),
            data::Chunk::Reasoning(text) => Chunk::Reasoning(text),
            data::Chunk::Json(json) => Chunk::Json(parse_json("JSON", &json)?),
            data::Chunk::Media(media) => Chunk::Media(Box::new(self.get(media.id)?.clone())),
            data::Chunk::ToolCall(call) => Chunk::ToolCall(Box::new(call.into())),
            data::Chunk::ToolResult(result) => Chunk::ToolResult(Box::new(result.into())),
            data::Chunk::State(json) => Chunk::State(parse_json("state", &json)?),
            data::Chunk::StatePatch(json) => Chunk::StatePatch(parse_json("state patch", &json)?),
            data::Chunk::StepStarted(name) => Chunk::StepStarted(name),
            data::Chunk::StepFinished(name) => Chunk::StepFinished(name),
            data::Chunk::Surface(json) => drawing(Drawing::Surface(parse_json("surface", &json)?)),
            data::Chunk::A2ui(json) => drawing(Drawing::Messages(parse_json("A2UI messages", &json)?)),
            data::Chunk::Interrupt(interrupt) => Chunk::Interrupt(Box::new(Interrupt {
                id: interrupt.id,
                reason: interrupt.reason,
                message: interrupt.message,
                tool_call_id: interrupt.tool_call_id,
                response_schema: interrupt.response_schema.map(|json| parse_json("schema", &json)).transpose()?,
                expires_at: interrupt.expires_at,
            })),
            data::Chunk::SetHeader(header) => Chunk::SetHeader(Box::new(header)),
            data::Chunk::SetProperty((name, json)) => Chunk::SetProperty(Box::new((name, parse_json("JSON", &json)?))),
            data::Chunk::Custom((name, json)) => Chunk::Custom(Box::new((name, parse_json("JSON", &json)?))),
            // These steer the stream, and `output` has dealt with them.
            data::Chunk::Relay(_) | data::Chunk::Error(_) | data::Chunk::Done => return Err(Failure::internal()),
        })
    }
}

/// Conversions both ways between a host type and the WIT record with the same fields.
macro_rules! same_fields {
    ($host:ident { $($field:ident),* }) => {
        impl From<$host> for data::$host {
            fn from(value: $host) -> Self {
                Self { $($field: value.$field),* }
            }
        }
        impl From<data::$host> for $host {
            fn from(value: data::$host) -> Self {
                Self { $($field: value.$field),* }
            }
        }
    };
}
same_fields!(ToolCall { id, name, arguments, provider_data });
same_fields!(ToolResult { call_id, content, is_error });

impl From<Failure> for data::Failure {
    fn from(failure: Failure) -> Self {
        data::Failure { code: failure.code.to_string(), message: failure.message }
    }
}

pub fn failure_from_guest(data::Failure { code, mut message }: data::Failure) -> Failure {
    message.truncate(message.floor_char_boundary(MAX_FAILURE_BYTES));
    Failure::new(Code::named(&code).unwrap_or(Code::PipelineError), message)
}

impl From<Tool> for model::Tool {
    fn from(tool: Tool) -> Self {
        model::Tool { name: tool.name, description: tool.description, parameters: tool.parameters.to_string() }
    }
}

impl TryFrom<model::Tool> for Tool {
    type Error = Failure;

    fn try_from(model::Tool { name, description, parameters }: model::Tool) -> Result<Self, Failure> {
        Ok(Tool { name, description, parameters: parse_json("tool parameters", &parameters)? })
    }
}

impl TryFrom<data::ToolDescription> for Tool {
    type Error = Failure;

    fn try_from(data::ToolDescription { description, parameters }: data::ToolDescription) -> Result<Self, Failure> {
        model::Tool { name: String::new(), description, parameters }.try_into()
    }
}

impl From<Turn> for model::Turn {
    fn from(turn: Turn) -> Self {
        model::Turn {
            text: turn.text,
            tool_calls: turn.tool_calls.into_iter().map(Into::into).collect(),
            stop_reason: match turn.stop_reason {
                StopReason::Finished => model::StopReason::Finished,
                StopReason::Length => model::StopReason::Length,
                StopReason::ToolCalls => model::StopReason::ToolCalls,
                StopReason::Filtered => model::StopReason::Filtered,
            },
            input_tokens: turn.input_tokens.try_into().unwrap_or(u32::MAX),
            output_tokens: turn.output_tokens.try_into().unwrap_or(u32::MAX),
        }
    }
}
