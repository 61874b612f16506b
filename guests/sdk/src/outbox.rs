//! Holds chunks between the pipeline and the host, so that all that is ready crosses in one write.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Poll, Waker};

use crate::bindings::data::Chunk as Wire;
use crate::host::Item;
use crate::{Exchange, Output, Result};

/// A pipeline waits once this much is queued. The cost of a write has vanished well before, and a slow client pins
/// only twice this: one batch in flight and one filling.
const BATCH_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub(crate) struct Outbox {
    items: RefCell<Vec<Item>>,
    bytes: Cell<usize>,
    is_writing: Cell<bool>,
    is_closed: Cell<bool>,
    waiting: RefCell<Vec<Waker>>,
}

impl Outbox {
    /// Queues an item that holds `size` bytes, and waits if the queue is then full.
    pub(crate) async fn push(&self, item: impl Into<Item>, size: usize) {
        self.queue(item);
        self.bytes.set(self.bytes.get() + size + size_of::<Item>());
        self.until(|| self.bytes.get() < BATCH_BYTES).await;
    }

    /// Waits until the host has taken everything.
    pub(crate) async fn flush(&self) {
        self.until(|| self.items.borrow().is_empty() && !self.is_writing.get()).await;
    }

    /// Ends the stream after what is queued.
    pub(crate) fn close(&self, last: Option<Wire>) {
        if let Some(last) = last {
            self.queue(last);
        }
        self.is_closed.set(true);
    }

    fn queue(&self, item: impl Into<Item>) {
        self.items.borrow_mut().push(item.into());
    }

    async fn until(&self, is_ready: impl Fn() -> bool) {
        poll_fn(|context| {
            if is_ready() {
                return Poll::Ready(());
            }
            let mut waiting = self.waiting.borrow_mut();
            if !waiting.last().is_some_and(|waker| waker.will_wake(context.waker())) {
                waiting.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    /// Needs no waker: only the pipeline adds items, and `drive` polls this whenever it has polled the pipeline.
    fn poll_batch(&self) -> Poll<Option<Vec<Item>>> {
        let batch = self.items.take();
        let was_writing = self.is_writing.replace(!batch.is_empty());
        self.bytes.set(0);
        if was_writing || !batch.is_empty() {
            self.waiting.take().into_iter().for_each(Waker::wake);
        }
        match (batch.is_empty(), self.is_closed.get()) {
            (false, _) => Poll::Ready(Some(batch)),
            (true, true) => Poll::Ready(None),
            (true, false) => Poll::Pending,
        }
    }
}

/// Runs a pipeline to its end, giving `write` a batch whenever the pipeline waits. Stops it if `write` returns false.
pub(crate) async fn drive(
    exchange: Exchange,
    pipeline: impl AsyncFnOnce(Exchange, &Output) -> Result<()>,
    mut write: impl AsyncFnMut(Vec<Item>) -> bool,
) {
    let out = Output { outbox: Outbox::default() };
    let outbox = &out.outbox;
    let mut producing = pin!(async {
        let result = pipeline(exchange, &out).await;
        outbox.close(Some(result.map_or_else(|error| Wire::Error(error.report()), |()| Wire::Done)));
    });
    let mut writing = pin!(async {
        while let Some(batch) = poll_fn(|_| outbox.poll_batch()).await
            && write(batch).await
        {}
    });
    poll_fn(|context| {
        if !outbox.is_closed.get() {
            let _ = producing.as_mut().poll(context);
        }
        writing.as_mut().poll(context)
    })
    .await;
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::testing::clock::{block_on, sleep};

    /// The number of chunks in each write, `done` included.
    fn batches(pipeline: impl AsyncFnOnce(Exchange, &Output) -> Result<()>) -> Vec<usize> {
        let mut sizes = Vec::new();
        block_on(drive("".into(), pipeline, async |batch| {
            sizes.push(batch.len());
            true
        }));
        sizes
    }

    #[test]
    fn all_that_is_ready_leaves_in_one_write_and_nothing_waits_behind_a_pause() {
        let sizes = batches(async |_, out| {
            out.text("a").await?;
            out.text("b").await?;
            sleep(Duration::from_secs(1)).await;
            out.text("c").await?;
            out.flush().await;
            out.text("d").await
        });
        assert_eq!(sizes, [2, 1, 2]);
    }

    #[test]
    fn a_stalled_reader_stops_the_pipeline_after_two_batches_and_one_that_leaves_ends_it() {
        let written = Cell::new(0);
        let endless = async |_, out: &Output| loop {
            written.set(written.get() + 1024);
            out.text("x".repeat(1024)).await?;
        };
        block_on(drive("".into(), endless, async |_| {
            sleep(Duration::from_secs(60)).await;
            false
        }));
        assert!((BATCH_BYTES..=2 * BATCH_BYTES).contains(&written.get()), "{written:?}");
    }
}
