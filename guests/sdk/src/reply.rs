//! The output of a model, route or tool.

use crate::bindings::data::Chunk as Wire;
use crate::{Chunk, Result, host};

/// A call that is already running. Read it, or give it to [`Output::relay`](crate::Output::relay). Dropping it
/// cancels the call.
#[must_use = "dropping a reply cancels its call"]
pub struct Reply {
    /// None once the last batch has been read.
    source: Option<host::Reply>,
    received: std::vec::IntoIter<Wire>,
}

impl Reply {
    pub(crate) fn new(source: host::Reply) -> Self {
        Reply { source: Some(source), received: Vec::new().into_iter() }
    }

    /// The next chunk, None at the end, or the error that the call ended with.
    pub async fn next(&mut self) -> Result<Option<Chunk>> {
        if self.received.len() == 0
            && let Some(source) = &self.source
        {
            let batch = source.read().await;
            if matches!(batch.last(), Some(Wire::Done | Wire::Error(_))) {
                self.source = None;
            }
            self.received = batch.into_iter();
        }
        self.next_received()
    }

    /// Waits for all the chunks.
    pub async fn collect(mut self) -> Result<Vec<Chunk>> {
        let mut chunks = Vec::new();
        while let Some(chunk) = self.next().await? {
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// Waits for the whole answer, be it text or JSON, and drops the other chunks.
    pub async fn text(mut self) -> Result<String> {
        let mut answer = String::new();
        while let Some(chunk) = self.next().await? {
            answer.extend(chunk.answer());
        }
        Ok(answer)
    }

    /// The next chunk of the batch in hand.
    pub(crate) fn next_received(&mut self) -> Result<Option<Chunk>> {
        self.received.next().map_or(Ok(None), Chunk::from_wire)
    }

    pub(crate) fn into_relay(self) -> Option<host::Item> {
        self.source.map(host::Item::Relay)
    }
}
