//! Splits a tool's output into its result, for the model, and its effects, for the client.

use std::task::{Context, Poll};

use helix_exchange::{Chunk, Code, Failure, Sink};

/// About 25,000 tokens. The model reads a result again at every later step and turn.
const MAX_RESULT_BYTES: usize = 100_000;

pub struct ToolOutput<'a> {
    client: &'a mut dyn Sink,
    result: String,
    is_cut: bool,
    has_drawn: bool,
}

impl<'a> ToolOutput<'a> {
    pub fn new(client: &'a mut dyn Sink) -> Self {
        ToolOutput { client, result: String::new(), is_cut: false, has_drawn: false }
    }

    pub fn add(&mut self, text: &str) {
        if !self.is_cut {
            let room = MAX_RESULT_BYTES - self.result.len();
            self.result.push_str(&text[..text.floor_char_boundary(room)]);
            self.is_cut = text.len() > room;
        }
    }

    /// Puts the reason for a failure in place of any result so far.
    pub fn fail(&mut self, reason: &str) {
        (self.result, self.is_cut) = (String::new(), false);
        self.add(reason);
    }

    pub fn into_result(self) -> String {
        match self.result {
            result if self.is_cut => format!("{result}\n[The result was cut after {MAX_RESULT_BYTES} bytes.]"),
            result if !result.is_empty() => result,
            _ if self.has_drawn => "The user can see it now.".into(),
            _ => "Done.".into(),
        }
    }
}

impl Sink for ToolOutput<'_> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        match chunk {
            Chunk::Text(text) => self.add(&text),
            Chunk::Json(value) => self.add(&value.to_string()),
            Chunk::Media(file) => self.add(&format!("[A file of type {}, which you cannot open.]", file.media_type)),
            Chunk::Drawing(_) => {
                self.has_drawn = true;
                self.client.push(chunk)?;
            }
            Chunk::State(_) | Chunk::StatePatch(_) | Chunk::Custom(_) => self.client.push(chunk)?,
            Chunk::Interrupt(_) => {
                return Err(Failure::new(Code::PipelineError, "A tool cannot stop to ask the user a question."));
            }
            // The tool's own workings.
            Chunk::Reasoning(_)
            | Chunk::ToolCallDelta(_)
            | Chunk::ToolCall(_)
            | Chunk::ToolResult(_)
            | Chunk::StepStarted(_)
            | Chunk::StepFinished(_)
            | Chunk::SetHeader(_)
            | Chunk::SetProperty(_) => {}
        }
        Ok(())
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.client.poll_flush(context)
    }
}
