//! The body of `POST /v1/messages`.

use std::borrow::Cow;

use helix_exchange::{File, Part, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::stream::Thought;
use crate::model::media::{Content, Sending, is_picture, note};
use crate::model::prompt::{Entry, Prompt, object_arguments};
use crate::model::provider::Model;

/// The API needs a limit, and every current model allows this one.
const DEFAULT_MAX_TOKENS: u32 = 8192;
/// The API refuses blank text, and a conversation that the user does not open and close.
const NO_TEXT: &str = "(no message)";

#[derive(Serialize)]
pub struct Request<'a> {
    model: &'a str,
    max_tokens: u32,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
struct Offered<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    User,
    Assistant,
}

#[derive(Serialize)]
struct Message<'a> {
    role: Speaker,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: Cow<'a, str>,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: String,
        name: &'a str,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: String,
        content: String,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Thought(Thought),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Source<'a> {
    Base64 { media_type: &'a str, data: String },
    Url { url: &'a str },
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model, prompt: &'a Prompt, sending: Sending) -> Self {
        let mut request = Request {
            model: &model.name,
            max_tokens: prompt.token_limit(model).unwrap_or(DEFAULT_MAX_TOKENS),
            stream: true,
            system: prompt.system.as_deref(),
            messages: vec![Message { role: Speaker::User, content: Vec::new() }],
            tools: (prompt.tools.iter())
                .map(|tool| Offered {
                    name: &tool.name,
                    description: &tool.description,
                    input_schema: &tool.parameters,
                })
                .collect(),
            temperature: prompt.temperature.or(model.temperature),
        };
        for entry in &prompt.entries {
            if entry.is_user() {
                request.add(Speaker::User, entry.message.parts.iter().filter_map(|part| user_block(part, sending)));
            } else {
                request.add_step(entry);
            }
        }
        request.add(Speaker::User, []);
        for message in request.messages.iter_mut().filter(|message| message.content.is_empty()) {
            message.content.push(Block::Text { text: NO_TEXT.into() });
        }
        request
    }

    /// Speakers must alternate, so blocks join the last message if it is theirs.
    fn add(&mut self, role: Speaker, blocks: impl IntoIterator<Item = Block<'a>>) {
        match self.messages.last_mut().filter(|last| last.role == role) {
            Some(last) => last.content.extend(blocks),
            None => self.messages.push(Message { role, content: blocks.into_iter().collect() }),
        }
    }

    fn add_step(&mut self, entry: &'a Entry) {
        let mut text = text_block(entry.message.text());
        let mut results = Vec::new();
        for (call, result) in entry.calls() {
            // Ids that another provider made may hold characters that this one refuses.
            let id = call.id.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
            let block = Block::ToolUse { id: id.clone(), name: &call.name, input: object_arguments(call) };
            self.add(Speaker::Assistant, thoughts(call).map(Block::Thought).chain(text.take()).chain([block]));
            results.push(Block::ToolResult { tool_use_id: id, content: result.content, is_error: result.is_error });
        }
        self.add(Speaker::Assistant, text);
        if !results.is_empty() {
            self.add(Speaker::User, results);
        }
    }
}

/// The thinking blocks that came before this call.
fn thoughts(call: &ToolCall) -> impl Iterator<Item = Thought> {
    #[derive(Deserialize)]
    struct ProviderData {
        thinking: Vec<Thought>,
    }
    let data = call.provider_data.as_deref().and_then(|data| serde_json::from_str::<ProviderData>(data).ok());
    data.into_iter().flat_map(|data| data.thinking)
}

fn text_block(text: Cow<'_, str>) -> Option<Block<'_>> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}

fn user_block(part: &Part, sending: Sending) -> Option<Block<'_>> {
    match part {
        Part::Text(text) => text_block(text.into()),
        Part::File(file) => picture(file, sending).or_else(|| text_block(note(file).into())),
    }
}

fn picture(file: &File, sending: Sending) -> Option<Block<'_>> {
    let source = match is_picture(file).then(|| sending.content(file))?? {
        Content::Base64(data) => Source::Base64 { media_type: &file.media_type, data },
        Content::Link(url) => Source::Url { url },
    };
    Some(Block::Image { source })
}
