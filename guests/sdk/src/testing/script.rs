//! What a test's model, route or tool says.

use crate::model::{StopReason, Turn};
use crate::{Chunk, Error, Result, ToolCall, ToolResult, Value};

/// The chunks of one reply, and how it ends. A string, a JSON value or a list of chunks converts into one.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) error: Option<Error>,
}

impl Script {
    /// Text, in these pieces.
    pub fn tokens(tokens: impl IntoIterator<Item = impl Into<String>>) -> Self {
        tokens.into_iter().map(|token| Chunk::Text(token.into())).collect::<Vec<_>>().into()
    }

    /// A tool's answer to `call`.
    pub fn tool_result(call: &ToolCall, result: Result<String>) -> Self {
        let is_error = result.is_err();
        let content = result.unwrap_or_else(|error| error.message().to_owned());
        vec![Chunk::ToolResult(ToolResult { call_id: call.id.clone(), content, is_error })].into()
    }

    /// Has a model go on to call a tool.
    pub fn then_call(mut self, id: &str, tool: &str, arguments: Value) -> Self {
        let arguments = arguments.to_string();
        self.chunks.push(Chunk::ToolCall(ToolCall {
            id: id.into(),
            name: tool.into(),
            arguments,
            provider_data: None,
        }));
        self
    }

    /// Ends with an error, after the chunks so far.
    pub fn then_fail(self, error: Error) -> Self {
        Script { error: Some(error), ..self }
    }

    pub(crate) fn turn(&self) -> Result<Turn, &Error> {
        let mut turn = Turn {
            text: String::new(),
            tool_calls: Vec::new(),
            stop_reason: StopReason::Finished,
            input_tokens: 0,
            output_tokens: 0,
        };
        for chunk in &self.chunks {
            match chunk {
                Chunk::Text(text) => turn.text.push_str(text),
                Chunk::ToolCall(call) => {
                    turn.tool_calls.push(call.clone());
                    turn.stop_reason = StopReason::ToolCalls;
                }
                _ => {}
            }
        }
        self.error.as_ref().map_or(Ok(turn), Err)
    }
}

impl From<Vec<Chunk>> for Script {
    fn from(chunks: Vec<Chunk>) -> Self {
        Script { chunks, error: None }
    }
}

impl From<&str> for Script {
    fn from(text: &str) -> Self {
        Script::tokens([text])
    }
}

impl From<String> for Script {
    fn from(text: String) -> Self {
        Script::tokens([text])
    }
}

impl From<Value> for Script {
    fn from(value: Value) -> Self {
        vec![Chunk::Json(value.to_string())].into()
    }
}
