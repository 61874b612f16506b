//! A run's events on their way to its readers, and the readers' say in whether it goes on.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use helix_exchange::pipe::{FEW, WINDOW, Weigh};
use helix_exchange::{Event, Message};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Notify;

use super::RunRequest;

/// A resumable run keeps its events up to this, which is some 400,000 tokens. Past it the run goes
/// on for those reading, but cannot be rejoined.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct LiveRun {
    pub run_id: String,
    pub thread_id: String,
    log: Mutex<Log>,
    /// Signals all but events: a stop, a reader that came or left, the opening, and the end.
    changed: Notify,
}

/// The thread as a run found it, with the request merged in.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Opening {
    pub messages: Vec<Arc<Message>>,
    pub state: Option<Value>,
}

#[derive(Default)]
struct Log {
    /// With each event's weight.
    events: VecDeque<(Event, u32)>,
    /// Events dropped from the front.
    dropped: usize,
    /// The weight of all events so far.
    written: usize,
    /// Whether events stay after they are read.
    kept: bool,
    readers: Vec<Reader>,
    next_reader: u64,
    writer: Option<Waker>,
    opening: Option<Arc<Opening>>,
    stopped: bool,
    ended: bool,
    /// Somebody has read the last event.
    delivered: bool,
}

struct Reader {
    id: u64,
    /// How many events it has read, and their weight.
    position: usize,
    read: usize,
    waker: Option<Waker>,
}

impl LiveRun {
    pub fn new(request: &RunRequest) -> (Arc<LiveRun>, Subscription) {
        let log = Log { kept: request.resumable, ..Log::default() };
        let (live, subscription) = LiveRun::with_reader(&request.run_id, &request.thread_id, log);
        live.append(&mut vec![Event::Started]);
        (live, subscription)
    }

    /// Stands in, for one reader, for a run on another host.
    pub fn copy(run_id: &str, thread_id: &str, opening: Opening) -> (Arc<LiveRun>, Subscription) {
        LiveRun::with_reader(run_id, thread_id, Log { opening: Some(Arc::new(opening)), ..Log::default() })
    }

    fn with_reader(run_id: &str, thread_id: &str, mut log: Log) -> (Arc<LiveRun>, Subscription) {
        let (id, run_id, thread_id) = (log.add_reader(), run_id.to_owned(), thread_id.to_owned());
        let live = Arc::new(LiveRun { run_id, thread_id, log: Mutex::new(log), changed: Notify::new() });
        (live.clone(), Subscription { live, id })
    }

    pub fn subscribe(self: Arc<Self>) -> Option<Subscription> {
        let id = {
            let mut log = self.log.lock();
            log.kept.then(|| log.add_reader())?
        };
        self.changed.notify_waiters();
        Some(Subscription { live: self, id })
    }

    /// Only a run that can be rejoined needs its opening.
    pub fn open_with(&self, opening: impl FnOnce() -> Opening) {
        let mut log = self.log.lock();
        if log.kept {
            log.opening = Some(Arc::new(opening()));
            self.changed.notify_waiters();
        }
    }

    /// Takes the events without waiting.
    pub fn append(&self, events: &mut Vec<Event>) {
        let Some(last) = events.last() else { return };
        let ends = matches!(last, Event::Ended(_));
        let mut log = self.log.lock();
        log.events.reserve(events.len());
        for event in events.drain(..) {
            let weight = event.weight();
            log.written += weight;
            log.events.push_back((event, weight as u32));
        }
        events.shrink_to(FEW);
        log.ended |= ends;
        log.readers.iter_mut().filter_map(|reader| reader.waker.take()).for_each(Waker::wake);
        let overflows = log.kept && log.written > MAX_KEPT_BYTES;
        log.kept &= !overflows;
        drop(log);
        if ends || overflows {
            self.changed.notify_waiters();
        }
    }

    /// Ready while some reader keeps up, or a resumable run has none.
    pub fn poll_room(&self, context: &mut Context<'_>) -> Poll<()> {
        let mut log = self.log.lock();
        let read = log.readers.iter().map(|reader| reader.read);
        // Events that are dropped once read must wait for the slowest.
        let read = if log.kept { read.max().unwrap_or(log.written) } else { read.min().unwrap_or(0) };
        if log.written - read < WINDOW {
            return Poll::Ready(());
        }
        log.writer = Some(context.waker().clone());
        Poll::Pending
    }

    pub fn stop(&self) {
        self.log.lock().stopped = true;
        self.changed.notify_waiters();
    }

    pub fn has_ended(&self) -> bool {
        self.log.lock().ended
    }

    /// Whether somebody is reading it and nobody has stopped it.
    pub fn is_wanted(&self) -> bool {
        let log = self.log.lock();
        !log.readers.is_empty() && !log.stopped
    }

    pub async fn ended(&self) {
        self.until(|log| log.ended).await;
    }

    /// Resolves when the run is stopped, or has had no reader for `grace` (at once, if it is not resumable).
    pub async fn unwanted(&self, grace: Duration) {
        let is_over = |log: &Log| log.stopped || (log.readers.is_empty() && !log.kept);
        loop {
            self.until(|log| log.stopped || log.readers.is_empty()).await;
            let rejoined = self.until(|log| is_over(log) || !log.readers.is_empty());
            if Box::pin(tokio::time::timeout(grace, rejoined)).await.is_err() || is_over(&self.log.lock()) {
                return;
            }
        }
    }

    /// After the end: whether a reader may yet come back for the rest.
    pub fn is_missed(&self) -> bool {
        self.log.lock().is_missed()
    }

    /// After the end: gives a reader who dropped out the chance to come back for the rest.
    pub async fn linger(&self, grace: Duration) {
        if self.is_missed() {
            _ = Box::pin(tokio::time::timeout(grace, self.until(|log| !log.is_missed()))).await;
        }
    }

    async fn until(&self, holds: impl Fn(&Log) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.log.lock()) {
                return;
            }
            changed.await;
        }
    }
}

impl Log {
    fn is_missed(&self) -> bool {
        self.kept && !self.delivered && !self.stopped
    }

    fn add_reader(&mut self) -> u64 {
        self.next_reader += 1;
        self.readers.push(Reader { id: self.next_reader, position: 0, read: 0, waker: None });
        self.next_reader
    }

    fn wake_writer(&mut self) {
        if let Some(writer) = self.writer.take() {
            writer.wake();
        }
    }

    fn drop_what_is_read(&mut self) {
        let read = self.readers.iter().map(|reader| reader.position).min().unwrap_or(self.dropped);
        self.events.drain(..read - self.dropped);
        self.dropped = read;
        if self.events.is_empty() {
            self.events.shrink_to(FEW);
        }
    }
}

/// One reader of a run. When the last is dropped, the run is cancelled.
pub struct Subscription {
    live: Arc<LiveRun>,
    id: u64,
}

impl Subscription {
    pub fn run_id(&self) -> &str {
        &self.live.run_id
    }

    pub fn thread_id(&self) -> &str {
        &self.live.thread_id
    }

    /// Waits until a resumable run has read its thread. Empty if it failed before that.
    pub async fn opening(&self) -> Arc<Opening> {
        self.live.until(|log| log.opening.is_some() || log.ended || !log.kept).await;
        self.live.log.lock().opening.clone().unwrap_or_default()
    }

    /// Shows `each` the events that are ready, up to a window's worth. True once the last has been shown.
    pub fn poll_events(&mut self, context: &mut Context<'_>, mut each: impl FnMut(&Event)) -> Poll<bool> {
        let mut guard = self.live.log.lock();
        let log = &mut *guard;
        let Some(reader) = log.readers.iter_mut().find(|reader| reader.id == self.id) else { return Poll::Ready(true) };
        let start = reader.read;
        for (event, weight) in log.events.range(reader.position - log.dropped..) {
            each(event);
            reader.position += 1;
            reader.read += *weight as usize;
            if reader.read - start >= WINDOW {
                break;
            }
        }
        let finished = log.ended && reader.read == log.written;
        if reader.read == start && !finished {
            reader.waker = Some(context.waker().clone());
            return Poll::Pending;
        }
        log.delivered |= finished;
        log.wake_writer();
        if !log.kept {
            log.drop_what_is_read();
        }
        Poll::Ready(finished)
    }

    /// Shows `each` every event up to the last.
    pub async fn for_each(mut self, mut each: impl FnMut(&Event)) {
        while !poll_fn(|context| self.poll_events(context, &mut each)).await {}
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut log = self.live.log.lock();
        log.readers.retain(|reader| reader.id != self.id);
        log.wake_writer();
        drop(log);
        self.live.changed.notify_waiters();
    }
}
