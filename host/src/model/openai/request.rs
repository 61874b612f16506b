//! The body of `POST /chat/completions`.

use std::borrow::Cow;

use helix_exchange::{File, Part, Tool, ToolCall};
use serde::Serialize;
use serde_json::Value;

use super::Dialect;
use crate::model::media::{Content, Sending, is_picture, note};
use crate::model::prompt::{Entry, Prompt, object_arguments};
use crate::model::provider::Model;

/// In characters, on servers that have a limit.
const MAX_DESCRIPTION: usize = 1024;

#[derive(Serialize)]
pub struct Request<'a> {
    model: &'a str,
    messages: Vec<Message<'a>>,
    stream: bool,
    stream_options: StreamOptions,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Offered<'a> {
    function: Cow<'a, Tool>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Message<'a> {
    System {
        content: Cow<'a, str>,
    },
    User {
        content: UserContent<'a>,
    },
    Assistant {
        content: Option<Cow<'a, str>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: String,
        content: String,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum UserContent<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<UserPart<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum UserPart<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Image<'a> },
    InputAudio { input_audio: Audio },
}

#[derive(Serialize)]
struct Image<'a> {
    url: Cow<'a, str>,
}

#[derive(Serialize)]
struct Audio {
    data: String,
    format: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    /// Gemini's thought signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model, prompt: &'a Prompt, sending: Sending, dialect: Dialect) -> Self {
        let mut system = prompt.system.as_deref().map(Cow::Borrowed);
        let tools = prompt.tools.iter().map(|tool| offer(tool, dialect, &mut system)).collect();
        let mut messages = Vec::with_capacity(prompt.entries.len() + 1);
        messages.extend(system.map(|content| Message::System { content }));
        for entry in &prompt.entries {
            if entry.is_user() {
                messages.push(Message::User { content: user_content(&entry.message.parts, sending) });
            } else {
                add_step(&mut messages, entry);
            }
        }
        let limit = prompt.token_limit(model);
        Request {
            model: &model.name,
            messages,
            stream: true,
            stream_options: StreamOptions { include_usage: true },
            tools,
            temperature: prompt.temperature.or(model.temperature),
            max_tokens: limit.filter(|_| !dialect.new_limit_name),
            max_completion_tokens: limit.filter(|_| dialect.new_limit_name),
        }
    }
}

/// A description that the server would refuse moves to the system prompt.
fn offer<'a>(tool: &'a Tool, dialect: Dialect, system: &mut Option<Cow<'_, str>>) -> Offered<'a> {
    if !dialect.short_descriptions || tool.description.chars().count() <= MAX_DESCRIPTION {
        return Offered { function: Cow::Borrowed(tool) };
    }
    system.get_or_insert_default().to_mut().extend(["\n\nThe tool `", &tool.name, "`: ", &tool.description]);
    Offered { function: Cow::Owned(Tool { description: "See the system prompt.".into(), ..tool.clone() }) }
}

fn add_step<'a>(messages: &mut Vec<Message<'a>>, entry: &'a Entry) {
    let content = Some(entry.message.text()).filter(|text| !text.is_empty());
    messages.push(Message::Assistant { content, tool_calls: entry.message.tool_calls.iter().map(call).collect() });
    messages.extend(entry.calls().map(|(_, result)| Message::Tool {
        tool_call_id: result.call_id,
        // This API has no flag for a failed call.
        content: if result.is_error { format!("Error: {}", result.content) } else { result.content },
    }));
}

fn call(call: &ToolCall) -> Call<'_> {
    let data = call.provider_data.as_deref().and_then(|data| serde_json::from_str::<Value>(data).ok());
    Call {
        id: &call.id,
        function: Function { name: &call.name, arguments: object_arguments(call).get() },
        extra_content: data.and_then(|mut data| data.get_mut("extra_content").map(Value::take)),
    }
}

/// Plain text wherever that will do, since not every server takes parts.
fn user_content(parts: &[Part], sending: Sending) -> UserContent<'_> {
    if parts.iter().all(|part| part.as_text().is_some()) {
        return UserContent::Text(Part::join_text(parts));
    }
    let parts: Vec<_> = parts
        .iter()
        .map(|part| match part {
            Part::Text(text) => UserPart::Text { text: text.into() },
            Part::File(file) => file_part(file, sending).unwrap_or_else(|| UserPart::Text { text: note(file).into() }),
        })
        .collect();
    let texts = parts.iter().map(|part| if let UserPart::Text { text } = part { Some(&**text) } else { None });
    match texts.collect::<Option<Vec<_>>>() {
        Some(texts) => UserContent::Text(texts.join("\n\n").into()),
        None => UserContent::Parts(parts),
    }
}

fn file_part(file: &File, sending: Sending) -> Option<UserPart<'_>> {
    if is_picture(file) {
        let url = match sending.content(file)? {
            Content::Base64(data) => format!("data:{};base64,{data}", file.media_type).into(),
            Content::Link(url) => url.into(),
        };
        return Some(UserPart::ImageUrl { image_url: Image { url } });
    }
    let format = match file.media_type.as_str() {
        "audio/wav" | "audio/x-wav" | "audio/wave" => "wav",
        "audio/mpeg" | "audio/mp3" => "mp3",
        _ => return None,
    };
    let Content::Base64(data) = sending.content(file)? else { return None };
    Some(UserPart::InputAudio { input_audio: Audio { data, format } })
}
