//! A queue between two tasks that moves whole batches and is bounded in bytes, not items.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use serde::Serialize;

use crate::{Chunk, Failure, Sink};

/// How far a writer may run ahead of its reader. A stalled client holds a few of these, one for
/// each hop between it and the guest.
pub const WINDOW: usize = 64 * 1024;

/// Roughly the memory that an item holds. Never zero, so that empty items fill a queue too.
pub trait Weigh {
    fn weight(&self) -> usize;
}

/// The length of a value as JSON, without keeping the text.
pub fn weigh_json(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

struct Shared<T> {
    items: Vec<T>,
    weight: usize,
    window: usize,
    end: Option<Result<(), Failure>>,
    reader_gone: bool,
    reader: Option<Waker>,
    writer: Option<Waker>,
}

pub fn pipe<T>(window: usize) -> (Writer<T>, Reader<T>) {
    let shared = Arc::new(Mutex::new(Shared {
        items: Vec::new(),
        weight: 0,
        window,
        end: None,
        reader_gone: false,
        reader: None,
        writer: None,
    }));
    (Writer { shared: shared.clone(), batch: Vec::new(), weight: 0 }, Reader { shared })
}

fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}

/// Dropping it without [`Writer::close`], as a panic does, fails the reader.
pub struct Writer<T> {
    shared: Arc<Mutex<Shared<T>>>,
    batch: Vec<T>,
    weight: usize,
}

impl<T> Writer<T> {
    /// Adds to the batch, which the reader sees at the next flush.
    pub fn write(&mut self, item: T)
    where
        T: Weigh,
    {
        self.weight += item.weight();
        self.batch.push(item);
    }

    pub fn batch_is_full(&self) -> bool {
        self.weight >= WINDOW
    }

    /// Hands over the batch, and is ready once the reader is within the window. With the reader
    /// gone the batch is discarded: whoever dropped it decides whether the writer goes on.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let mut shared = self.shared.lock();
        shared.accept(&mut self.batch, &mut self.weight);
        if shared.weight < shared.window {
            return Poll::Ready(());
        }
        shared.writer = Some(context.waker().clone());
        Poll::Pending
    }

    /// Hands over the batch and ends the pipe. Only the first call counts.
    pub fn close(&mut self, end: Result<(), Failure>) {
        self.close_with(|| end);
    }

    fn close_with(&mut self, end: impl FnOnce() -> Result<(), Failure>) {
        let mut shared = self.shared.lock();
        shared.accept(&mut self.batch, &mut self.weight);
        shared.end.get_or_insert_with(end);
        wake(&mut shared.reader);
    }
}

impl<T> Shared<T> {
    fn accept(&mut self, batch: &mut Vec<T>, weight: &mut usize) {
        let (mut batch, weight) = (std::mem::take(batch), std::mem::take(weight));
        if batch.is_empty() || self.reader_gone || self.end.is_some() {
            return;
        }
        if self.items.is_empty() {
            self.items = batch;
        } else {
            self.items.append(&mut batch);
        }
        self.weight += weight;
        wake(&mut self.reader);
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        self.close_with(|| Err(Failure::internal()));
    }
}

impl Sink for Writer<Chunk> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        self.write(chunk);
        Ok(())
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.poll_ready(context)
    }
}

pub struct Reader<T> {
    shared: Arc<Mutex<Shared<T>>>,
}

impl<T> Reader<T> {
    /// All that is queued; after that None, or the writer's failure.
    pub async fn read(&self) -> Result<Option<Vec<T>>, Failure> {
        poll_fn(|context| self.poll_read(context)).await
    }

    pub fn poll_read(&self, context: &mut Context<'_>) -> Poll<Result<Option<Vec<T>>, Failure>> {
        let mut shared = self.shared.lock();
        if !shared.items.is_empty() {
            shared.weight = 0;
            wake(&mut shared.writer);
            return Poll::Ready(Ok(Some(std::mem::take(&mut shared.items))));
        }
        if let Some(end) = &shared.end {
            return Poll::Ready(end.clone().map(|()| None));
        }
        shared.reader = Some(context.waker().clone());
        Poll::Pending
    }

    pub(crate) fn set_window(&self, window: usize) {
        self.shared.lock().window = window;
    }
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        let mut shared = self.shared.lock();
        shared.reader_gone = true;
        shared.weight = 0;
        let unread = std::mem::take(&mut shared.items);
        wake(&mut shared.writer);
        drop(shared);
        drop(unread);
    }
}
