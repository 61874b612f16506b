//! `chunks LIST`: a JSON list of chunks, named as in the WIT and written with no checks.
//!
//! ```json
//! [{"text": "a"}, {"tool-call": {"id": "c", "name": "f", "arguments": "{}"}}, {"custom": ["name", 1]}, "trap"]
//! ```
//!
//! Where the WIT wants JSON, a string is sent as it is, so `{"state": "{"}` is broken JSON. The
//! list may also hold `"trap"`, `"close"` and `{"sleep": MS}`. `done` follows its end.

use std::time::Duration;

use helix::raw::{self, Chunk, Failure};
use helix::{Interrupt, Output, ToolCall, ToolResult, Value};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
enum Act {
    Text(String),
    Reasoning(String),
    Json(Value),
    ToolCall {
        id: String,
        name: String,
        arguments: Value,
    },
    ToolResult {
        call_id: String,
        content: String,
        #[serde(default)]
        is_error: bool,
    },
    State(Value),
    StatePatch(Value),
    StepStarted(String),
    StepFinished(String),
    Surface(Value),
    A2ui(Value),
    Interrupt {
        id: String,
        reason: String,
        message: Option<String>,
        tool_call_id: Option<String>,
    },
    SetHeader(String, String),
    SetProperty(String, Value),
    Custom(String, Value),
    Error {
        code: String,
        message: String,
    },
    Done,
    Trap,
    Close,
    Sleep(u64),
}

pub async fn play(list: &str, out: &Output) -> helix::Result<()> {
    let steps: Vec<Act> = serde_json::from_str(list).map_err(|error| helix::Error::new(error.to_string()))?;
    for step in steps {
        let chunk = match step {
            Act::Text(text) => Chunk::Text(text),
            Act::Reasoning(text) => Chunk::Reasoning(text),
            Act::Json(value) => Chunk::Json(text_of(value)),
            Act::ToolCall { id, name, arguments } => {
                Chunk::ToolCall(ToolCall { id, name, arguments: text_of(arguments), provider_data: None })
            }
            Act::ToolResult { call_id, content, is_error } => {
                Chunk::ToolResult(ToolResult { call_id, content, is_error })
            }
            Act::State(value) => Chunk::State(text_of(value)),
            Act::StatePatch(value) => Chunk::StatePatch(text_of(value)),
            Act::StepStarted(name) => Chunk::StepStarted(name),
            Act::StepFinished(name) => Chunk::StepFinished(name),
            Act::Surface(value) => Chunk::Surface(text_of(value)),
            Act::A2ui(value) => Chunk::A2ui(text_of(value)),
            Act::Interrupt { id, reason, message, tool_call_id } => Chunk::Interrupt(Interrupt {
                id,
                reason,
                message,
                tool_call_id,
                response_schema: None,
                expires_at: None,
            }),
            Act::SetHeader(name, value) => Chunk::SetHeader((name, value)),
            Act::SetProperty(name, value) => Chunk::SetProperty((name, text_of(value))),
            Act::Custom(name, value) => Chunk::Custom((name, text_of(value))),
            Act::Error { code, message } => Chunk::Error(Failure { code, message }),
            Act::Done => Chunk::Done,
            Act::Trap => std::process::abort(),
            Act::Close => raw::close(out).await,
            Act::Sleep(millis) => {
                std::thread::sleep(Duration::from_millis(millis));
                continue;
            }
        };
        raw::write(out, chunk).await;
    }
    Ok(())
}

fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
