//! Every open connection: their cap, and their timeouts.
//!
//! One thread looks them all over a few times a second, so that no request or write sets a timer.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use helix_exchange::pipe::WINDOW;
use parking_lot::Mutex;
use tokio::task::AbortHandle;

use super::DESCRIPTORS;
use crate::settings::HostLimits;

/// How late a timeout may be.
const ROUND: Duration = Duration::from_millis(250);
/// For a client that is behind when its run's deadline passes to read the last event. With a
/// late round, it is still closed within a second.
const AFTER_DEADLINE: Duration = Duration::from_millis(500);
/// A client that has only just connected is about to speak, and is not closed to make room.
const TIME_TO_SPEAK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Timeouts {
    header: Duration,
    body: Duration,
    write: Duration,
    idle: Duration,
    deadline: Duration,
}

impl From<&HostLimits> for Timeouts {
    fn from(limits: &HostLimits) -> Self {
        Timeouts {
            header: limits.header_timeout,
            body: limits.body_timeout,
            write: limits.write_timeout,
            idle: limits.idle_timeout,
            deadline: limits.deadline,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Idle,
    /// Some of a request's head has come.
    Head,
    /// From a whole head until the response's last byte is handed to hyper.
    Serving,
    /// The response is sent, and what the client still uploads is thrown away.
    Closing,
}

struct State {
    phase: Phase,
    since: Instant,
    /// Since when the client has taken nothing of what waits for it.
    stalled: Option<Instant>,
    last_request: Instant,
}

pub struct Connection {
    timeouts: Timeouts,
    state: Mutex<State>,
    /// Bytes of a body that hyper has taken since its buffer was last empty.
    unwritten: AtomicUsize,
    task: OnceLock<AbortHandle>,
}

static OPEN: LazyLock<Mutex<HashMap<usize, Arc<Connection>>>> = LazyLock::new(|| {
    let close_overdue = || {
        loop {
            std::thread::sleep(ROUND);
            let now = Instant::now();
            let overdue: Vec<_> = OPEN.lock().values().filter(|open| open.is_overdue(now)).cloned().collect();
            overdue.iter().for_each(|connection| connection.close());
        }
    };
    std::thread::Builder::new().name("timeouts".into()).spawn(close_overdue).expect("a thread can be started");
    Mutex::default()
});

/// Counts a connection as open until it is dropped.
pub struct Registration(pub Arc<Connection>);

impl Registration {
    pub fn new(timeouts: Timeouts) -> Registration {
        let now = Instant::now();
        let state = Mutex::new(State { phase: Phase::Idle, since: now, stalled: None, last_request: now });
        let connection =
            Arc::new(Connection { timeouts, state, unwritten: AtomicUsize::new(0), task: OnceLock::new() });
        OPEN.lock().insert(Arc::as_ptr(&connection).addr(), connection.clone());
        Registration(connection)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        OPEN.lock().remove(&Arc::as_ptr(&self.0).addr());
    }
}

impl Connection {
    pub fn served_by(&self, task: AbortHandle) {
        _ = self.task.set(task);
    }

    pub fn enter(&self, phase: Phase) {
        let mut state = self.state.lock();
        (state.phase, state.since) = (phase, Instant::now());
        if phase == Phase::Serving {
            state.last_request = state.since;
        }
    }

    pub fn note_bytes_read(&self) {
        let mut state = self.state.lock();
        if state.phase == Phase::Idle {
            (state.phase, state.since) = (Phase::Head, Instant::now());
        }
    }

    pub fn note_stalled(&self, is_stalled: bool) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        state.stalled = is_stalled.then_some(now);
        if state.phase == Phase::Idle {
            // The end of the last response is still going out.
            state.since = now;
        }
    }

    /// Whether hyper holds enough of the response. It would otherwise fill its whole buffer for a stalled client.
    pub fn is_backed_up(&self) -> bool {
        self.unwritten.load(Relaxed) >= WINDOW
    }

    pub fn note_buffered(&self, bytes: usize) {
        self.unwritten.fetch_add(bytes, Relaxed);
    }

    pub fn note_flushed(&self) {
        self.unwritten.store(0, Relaxed);
    }

    fn is_overdue(&self, now: Instant) -> bool {
        let (state, timeouts) = (self.state.lock(), &self.timeouts);
        if let Some(stalled) = state.stalled {
            let is_late = now - state.last_request > timeouts.deadline.saturating_add(AFTER_DEADLINE);
            return is_late || now - stalled > timeouts.write;
        }
        match state.phase {
            Phase::Idle => now - state.since > timeouts.idle,
            Phase::Head => now - state.since > timeouts.header,
            Phase::Serving => false,
            Phase::Closing => now - state.since > timeouts.body,
        }
    }

    /// Since when closing it would have lost no response.
    fn unused_since(&self) -> Option<Instant> {
        let state = self.state.lock();
        (state.phase != Phase::Serving && state.stalled.is_none()).then_some(state.since)
    }

    fn close(&self) {
        self.task.get().map(AbortHandle::abort);
    }
}

pub fn open() -> usize {
    OPEN.lock().len()
}

pub fn is_full() -> bool {
    open() as u64 >= DESCRIPTORS.connections
}

pub fn any_in_use() -> bool {
    OPEN.lock().values().any(|connection| connection.unused_since().is_none())
}

/// Closes the connections that have been unused for longest, several at a time so that the search
/// is rare. False if every one is in use.
pub fn make_room() -> bool {
    let mut unused: Vec<_> =
        OPEN.lock().values().filter_map(|open| Some((open.unused_since()?, open.clone()))).collect();
    unused.sort_unstable_by_key(|(since, _)| *since);
    let oldest = unused.iter().take(unused.len().div_ceil(8));
    oldest.filter(|(since, _)| since.elapsed() > TIME_TO_SPEAK).for_each(|(_, connection)| connection.close());
    !unused.is_empty()
}
