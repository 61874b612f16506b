//! The output of a model, route or tool.

use std::pin::Pin;
use std::rc::Rc;

use crate::bindings::data::Chunk as Wire;
use crate::{Chunk, Result, host};

/// A call that is already running. Read it, or give it to [`Output::relay`](crate::Output::relay). Dropping it
/// cancels the call.
#[must_use = "dropping a reply cancels its call"]
pub struct Reply {
    /// Outlives a `next` that is dropped, since the host may have handed its batch over already.
    reading: Option<Pin<Box<dyn Future<Output = Vec<Wire>>>>>,
    /// None once the last batch has been read.
    source: Option<Rc<host::Reply>>,
    received: std::vec::IntoIter<Wire>,
}

impl Reply {
    pub(crate) fn new(source: host::Reply) -> Self {
        Reply { reading: None, source: Some(Rc::new(source)), received: Vec::new().into_iter() }
    }

    /// The next chunk, None at the end, or the error that the call ended with. Giving up the wait, as a timeout does,
    /// loses no chunk.
    pub async fn next(&mut self) -> Result<Option<Chunk>> {
        if self.received.len() == 0
            && self.reading.is_none()
            && let Some(source) = self.source.clone()
        {
            self.reading = Some(Box::pin(async move { source.read().await }));
        }
        self.finish_reading().await;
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

    /// Waits for a read that has begun.
    pub(crate) async fn finish_reading(&mut self) {
        let Some(reading) = &mut self.reading else { return };
        let batch = reading.await;
        self.reading = None;
        if matches!(batch.last(), Some(Wire::Done | Wire::Error(_))) {
            self.source = None;
        }
        self.received = batch.into_iter();
    }

    /// The next chunk of the batch in hand.
    pub(crate) fn next_received(&mut self) -> Result<Option<Chunk>> {
        self.received.next().map_or(Ok(None), Chunk::from_wire)
    }

    pub(crate) fn into_relay(self) -> Option<host::Item> {
        drop(self.reading);
        self.source.and_then(Rc::into_inner).map(host::Item::Relay)
    }
}
