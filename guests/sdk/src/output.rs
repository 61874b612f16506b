//! Writing a pipeline's answer.

use serde::Serialize;

use crate::a2ui::Surface;
use crate::outbox::Outbox;
use crate::{Chunk, Error, Interrupt, Media, Reply, Result, ToolCall, ToolResult};

/// The host's limit, which `pipeline.wit` states.
const MAX_CHUNK_BYTES: usize = 1024 * 1024;

/// Where a pipeline writes. Chunks leave together as soon as the pipeline waits for anything, and a write itself
/// waits while the client is behind.
///
/// Text and reasoning may be of any length. Any other chunk of more than 1 MiB is an error.
pub struct Output {
    pub(crate) outbox: Outbox,
}

impl Output {
    /// Adds to the answer.
    pub async fn text(&self, text: impl Into<String>) -> Result<()> {
        self.send(Chunk::Text(text.into())).await
    }

    /// Adds to the reasoning, which clients show apart from the answer.
    pub async fn reasoning(&self, text: impl Into<String>) -> Result<()> {
        self.send(Chunk::Reasoning(text.into())).await
    }

    /// Answers with one JSON value.
    pub async fn json(&self, value: &impl Serialize) -> Result<()> {
        self.send(Chunk::Json(serde_json::to_string(value)?)).await
    }

    /// Hands a file to the next step.
    pub async fn media(&self, media: Media) -> Result<()> {
        self.send(Chunk::Media(media)).await
    }

    /// Announces a call. One that gets no result in this run is left for the front end to answer.
    pub async fn tool_call(&self, call: ToolCall) -> Result<()> {
        self.send(Chunk::ToolCall(call)).await
    }

    /// Gives the result of a call.
    pub async fn tool_result(&self, result: ToolResult) -> Result<()> {
        self.send(Chunk::ToolResult(result)).await
    }

    /// Replaces the state shared with the front end.
    pub async fn state(&self, state: &impl Serialize) -> Result<()> {
        self.send(Chunk::State(serde_json::to_string(state)?)).await
    }

    /// Changes that state by an RFC 6902 patch.
    pub async fn state_patch(&self, patch: &impl Serialize) -> Result<()> {
        self.send(Chunk::StatePatch(serde_json::to_string(patch)?)).await
    }

    /// Tells the front end that a named piece of work has begun.
    pub async fn step_started(&self, name: impl Into<String>) -> Result<()> {
        self.send(Chunk::StepStarted(name.into())).await
    }

    /// Tells the front end that it has ended.
    pub async fn step_finished(&self, name: impl Into<String>) -> Result<()> {
        self.send(Chunk::StepFinished(name.into())).await
    }

    /// Draws a user interface, in the A2UI version that the client speaks.
    pub async fn surface(&self, surface: &Surface) -> Result<()> {
        self.send(Chunk::Surface(serde_json::to_string(surface)?)).await
    }

    /// Sends an array of A2UI messages as they are.
    pub async fn a2ui(&self, messages: &impl Serialize) -> Result<()> {
        self.send(Chunk::A2ui(serde_json::to_string(messages)?)).await
    }

    /// Asks the user a question. The answer comes with the next run, in the property `helix.resume`.
    pub async fn interrupt(&self, interrupt: Interrupt) -> Result<()> {
        self.send(Chunk::Interrupt(Box::new(interrupt))).await
    }

    /// Sets a header for later steps.
    pub async fn set_header(&self, name: impl Into<String>, value: impl Into<String>) -> Result<()> {
        self.send(Chunk::SetHeader(name.into(), value.into())).await
    }

    /// Sets a property for later steps.
    pub async fn set_property(&self, name: impl Into<String>, value: &impl Serialize) -> Result<()> {
        self.send(Chunk::SetProperty(name.into(), serde_json::to_string(value)?)).await
    }

    /// Sends the front end an event of your own.
    pub async fn custom(&self, name: impl Into<String>, value: &impl Serialize) -> Result<()> {
        self.send(Chunk::Custom(name.into(), serde_json::to_string(value)?)).await
    }

    /// Has the host put the rest of a reply here, which costs far less than reading and sending it. Returns without
    /// waiting for the reply, and the pipeline may end meanwhile; only a `next` that was given up is waited for.
    /// If the reply fails, so does the run.
    pub async fn relay(&self, mut reply: Reply) -> Result<()> {
        reply.finish_reading().await;
        while let Some(chunk) = reply.next_received()? {
            self.send(chunk).await?;
        }
        if let Some(rest) = reply.into_relay() {
            self.outbox.push(rest, 0).await;
        }
        Ok(())
    }

    /// Sends any chunk, such as one read from a [`Reply`].
    pub async fn send(&self, chunk: Chunk) -> Result<()> {
        let size = chunk.size();
        if size <= MAX_CHUNK_BYTES {
            self.outbox.push(chunk.into_wire(), size).await;
            return Ok(());
        }
        let (mut rest, kind): (&str, fn(String) -> Chunk) = match &chunk {
            Chunk::Text(text) => (text, Chunk::Text),
            Chunk::Reasoning(text) => (text, Chunk::Reasoning),
            _ => return Err(Error::new("The pipeline made a chunk of more than 1 MiB.").with_code("output_limit")),
        };
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(MAX_CHUNK_BYTES));
            self.outbox.push(kind(piece.to_owned()).into_wire(), piece.len()).await;
        }
        Ok(())
    }

    /// Waits until the host has all that was written. Needed only before a long computation.
    pub async fn flush(&self) {
        self.outbox.flush().await;
    }
}
