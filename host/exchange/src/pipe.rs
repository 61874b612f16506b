//! A queue between two tasks that moves whole batches and is bounded in bytes, not items.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use serde::Serialize;

use crate::{Chunk, Failure, SharedSink, Sink};

/// How far a writer may run ahead of its reader. A stalled client holds a few of these, one for
/// each hop between it and the guest.
pub const WINDOW: usize = 16 * 1024;

/// The room that an emptied batch keeps: enough for a model's usual pace, and not for a burst.
pub const FEW: usize = 4;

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
    /// With each one's weight. Small ones are joined up to a window, so a late reader gets no huge one.
    batches: VecDeque<(Vec<T>, usize)>,
    /// Of the batches, and of the one in the reader's hand.
    weight: usize,
    /// The last batch read counts until the reader comes back for more.
    in_hand: usize,
    window: usize,
    end: Option<Result<(), Failure>>,
    reader_gone: bool,
    /// Where the reader would put tokens.
    shortcut: Option<SharedSink>,
    reader: Option<Waker>,
    writer: Option<Waker>,
}

pub fn pipe<T>(window: usize) -> (Writer<T>, Reader<T>) {
    let shared = Arc::new(Mutex::new(Shared {
        batches: VecDeque::new(),
        weight: 0,
        in_hand: 0,
        window,
        end: None,
        reader_gone: false,
        shortcut: None,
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
        match self.batches.back_mut().filter(|(_, so_far)| *so_far < WINDOW) {
            Some((last, so_far)) => {
                last.append(&mut batch);
                *so_far += weight;
            }
            None => self.batches.push_back((batch, weight)),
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
        let shared = self.shared.lock();
        // With nothing queued or in hand, the tokens overtake nothing.
        let is_clear = shared.weight == 0 && shared.end.is_none() && self.batch.iter().all(Chunk::is_token);
        let Some(shortcut) = shared.shortcut.as_ref().filter(|_| is_clear) else {
            drop(shared);
            return self.poll_ready(context);
        };
        self.weight = 0;
        let pushed = {
            let mut sink = shortcut.lock();
            self.batch.drain(..).try_for_each(|token| sink.push(token)).map(|()| sink.poll_flush(context))
        };
        drop(shared);
        self.batch.shrink_to(FEW);
        pushed.unwrap_or_else(|failure| {
            self.close(Err(failure));
            Poll::Ready(())
        })
    }
}

pub struct Reader<T> {
    shared: Arc<Mutex<Shared<T>>>,
}

impl<T> Reader<T> {
    /// The next batch; after the last one None, or the writer's failure.
    pub async fn read(&self) -> Result<Option<Vec<T>>, Failure> {
        poll_fn(|context| self.poll_read(context)).await
    }

    pub fn poll_read(&self, context: &mut Context<'_>) -> Poll<Result<Option<Vec<T>>, Failure>> {
        let mut shared = self.shared.lock();
        shared.weight -= std::mem::take(&mut shared.in_hand);
        if shared.weight < shared.window {
            wake(&mut shared.writer);
        }
        if let Some((batch, weight)) = shared.batches.pop_front() {
            shared.in_hand = weight;
            return Poll::Ready(Ok(Some(batch)));
        }
        if let Some(end) = &shared.end {
            return Poll::Ready(end.clone().map(|()| None));
        }
        shared.reader = Some(context.waker().clone());
        Poll::Pending
    }

    pub(crate) fn set_shortcut(&self, shortcut: Option<SharedSink>) {
        self.shared.lock().shortcut = shortcut;
    }

    pub(crate) fn set_window(&self, window: usize) {
        self.shared.lock().window = window;
    }
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        let mut shared = self.shared.lock();
        (shared.reader_gone, shared.weight, shared.shortcut) = (true, 0, None);
        let unread = std::mem::take(&mut shared.batches);
        wake(&mut shared.writer);
        drop(shared);
        drop(unread);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn text(text: &str) -> Chunk {
        Chunk::Text(text.into())
    }

    /// Whether the writer may go on.
    fn send(writer: &mut Writer<Chunk>, chunk: Chunk) -> bool {
        (writer as &mut dyn Sink).send(chunk).now_or_never().is_some()
    }

    fn read(reader: &Reader<Chunk>) -> Option<Vec<Chunk>> {
        reader.read().now_or_never()?.unwrap()
    }

    #[test]
    fn a_batch_holds_the_writer_back_until_its_reader_returns() {
        let (mut writer, reader) = pipe(WINDOW);
        assert!(!send(&mut writer, text(&"x".repeat(WINDOW))));
        assert!(read(&reader).is_some());
        assert!(writer.poll_ready(&mut Context::from_waker(Waker::noop())).is_pending());
        assert_eq!(read(&reader), None);
        assert!(send(&mut writer, text("x")));
    }

    #[test]
    fn a_late_reader_gets_a_window_at_a_time() {
        let (mut writer, reader) = pipe(usize::MAX);
        assert!((0..10).all(|_| send(&mut writer, text(&"x".repeat(WINDOW / 4)))));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| read(&reader)).map(|batch| batch.len())), [4, 4, 2]);
    }

    #[test]
    fn only_tokens_take_the_shortcut_and_they_overtake_nothing() {
        let ((mut writer, reader), end) = (pipe(WINDOW), Arc::new(Mutex::new(Vec::new())));
        let step = Chunk::StepStarted("step".into());
        reader.set_shortcut(end.shortcut());
        for chunk in [text("direct"), step.clone(), text("queued behind it")] {
            send(&mut writer, chunk);
        }
        assert_eq!(read(&reader).unwrap(), [step, text("queued behind it")]);
        send(&mut writer, text("behind the batch in hand"));
        assert_eq!(read(&reader).unwrap(), [text("behind the batch in hand")]);
        assert_eq!(read(&reader), None);
        send(&mut writer, text("direct again"));
        drop(reader);
        send(&mut writer, text("unwanted"));
        assert_eq!(*end.lock(), [text("direct"), text("direct again")]);
    }
}
