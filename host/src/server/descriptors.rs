//! How the process's file descriptors are divided.

use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the store, the log, listeners and the compiler.
const SPARE: u64 = 128;
/// Memory runs out long before this many are used.
const MOST: u64 = 1 << 21;

pub struct Descriptors {
    /// A run holds its client's socket and one to the model.
    pub runs: u64,
    /// Somewhat more than runs, so that a full host can still say so, and answer its probes.
    pub connections: u64,
}

/// First use raises the soft limit to the hard one.
pub static DESCRIPTORS: LazyLock<Descriptors> = LazyLock::new(|| {
    let maximum = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let usable = getrlimit(Resource::Nofile).current.unwrap_or(MOST).min(MOST).saturating_sub(SPARE).max(4);
    let without_a_run = (usable / 64).max(32).min(usable / 2);
    let runs = (usable - without_a_run) / 2;
    Descriptors { runs, connections: runs + without_a_run }
});
