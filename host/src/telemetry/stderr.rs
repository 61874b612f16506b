//! Writing the log without waiting for its reader, who may stall, or for a disk that is full.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::thread::Thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tracing::Metadata;
use tracing_subscriber::fmt::MakeWriter;

use super::metrics::METRICS;
use super::record::AUDIT_TARGET;

/// Some twenty thousand lines, which rides out a collector's restart.
const MAX_BACKLOG_BYTES: usize = 4 << 20;
/// `PIPE_BUF`: what a pipe that has any room takes without blocking.
const PIECE_BYTES: usize = 4096;
const RETRY: Duration = Duration::from_millis(20);
const TIME_AT_EXIT: Duration = Duration::from_secs(1);

/// What stderr has yet to take.
static BACKLOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

static RETRYING: LazyLock<Thread> = LazyLock::new(|| {
    let retry = || {
        loop {
            std::thread::sleep(RETRY);
            if catch_up() {
                std::thread::park();
            }
        }
    };
    std::thread::Builder::new().name("stderr".into()).spawn(retry).expect("a thread can be started").thread().clone()
});

/// Writes what stderr takes at once. True if nothing is left.
fn catch_up() -> bool {
    let (mut backlog, stderr, mut written) = (BACKLOG.lock(), io::stderr(), 0);
    while written < backlog.len()
        && poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1)
        && let Ok(count @ 1..) = rustix::io::write(&stderr, &backlog[written..backlog.len().min(written + PIECE_BYTES)])
    {
        written += count;
    }
    backlog.drain(..written);
    if backlog.is_empty() {
        backlog.shrink_to(PIECE_BYTES);
    }
    backlog.is_empty()
}

pub fn is_backed_up() -> bool {
    BACKLOG.lock().len() >= MAX_BACKLOG_BYTES
}

/// Gives a slow reader a last chance, as the process ends.
pub fn finish_log() {
    let start = Instant::now();
    while !catch_up() && start.elapsed() < TIME_AT_EXIT {
        std::thread::sleep(RETRY);
    }
}

/// Takes a whole line in each write.
pub struct Stderr {
    is_audit: bool,
}

pub const STDERR: Stderr = Stderr { is_audit: false };

impl MakeWriter<'_> for Stderr {
    type Writer = Stderr;

    fn make_writer(&self) -> Stderr {
        STDERR
    }

    fn make_writer_for(&self, metadata: &Metadata<'_>) -> Stderr {
        Stderr { is_audit: metadata.target() == AUDIT_TARGET }
    }
}

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // The audit trail is bounded by refusing runs instead.
        if self.is_audit || !is_backed_up() {
            BACKLOG.lock().extend_from_slice(line);
        } else {
            METRICS.log_lines_dropped.inc();
        }
        if !catch_up() {
            RETRYING.unpark();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
