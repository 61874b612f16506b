//! Reads a thread's messages in steps, and remembers long threads so that only their new messages are read again.

use std::collections::HashMap;
use std::sync::Arc;

use helix_exchange::{Failure, Message};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::store::{STEP_BYTES, Thread, ThreadKey, failed};

/// Counted as stored JSON: a few hundred conversations that each fill a model's context.
const CACHE_BYTES: u64 = 64 * 1024 * 1024;
/// A shorter thread is read in about the time that keeping it would take.
const MIN_CACHED_BYTES: usize = 4096;

/// A place in a thread's messages.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// A random number, drawn again whenever the thread changes other than by growing.
    pub edition: i64,
    /// The number of the next message. Numbers rise, with gaps where messages were removed.
    pub next: i64,
}

/// One step's reading: from the position asked for, or from the start if the edition has changed.
pub struct Step {
    pub messages: Vec<String>,
    pub reached: Position,
    /// The thread's records, once there are no more messages.
    pub records: Option<HashMap<String, String>>,
}

#[derive(Clone, Default)]
struct Known {
    messages: Vec<Arc<Message>>,
    bytes: usize,
    position: Position,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<ThreadKey, Arc<Known>> for ByBytes {
    fn weight(&self, _: &ThreadKey, known: &Arc<Known>) -> u64 {
        known.bytes as u64
    }
}

pub struct History(Cache<ThreadKey, Arc<Known>, ByBytes>);

/// Never zero, which is the edition of a reader that knows nothing, and exact as a Lua number.
pub fn new_edition() -> i64 {
    fastrand::i64(1..1 << 46)
}

impl History {
    pub fn new() -> Self {
        // The cache splits its room among shards by this estimate; few shards leave room for a very long thread.
        const ESTIMATED_THREADS: usize = 128;
        History(Cache::with_weighter(ESTIMATED_THREADS, CACHE_BYTES, ByBytes))
    }

    /// `read` takes one step of about the given bytes, and gives None for an unknown thread.
    pub async fn load<F>(&self, key: &ThreadKey, read: impl Fn(Position, usize) -> F) -> Result<Thread, Failure>
    where
        F: Future<Output = Result<Option<Step>, Failure>>,
    {
        let mut known = self.0.get(key).map(Arc::unwrap_or_clone).unwrap_or_default();
        let (mut step_bytes, mut under_way) = (STEP_BYTES, false);
        loop {
            let Some(step) = read(known.position, step_bytes).await? else {
                if known.bytes > 0 {
                    self.forget(key);
                }
                return Ok(Thread::default());
            };
            if step.reached.edition != known.position.edition {
                known = Known::default();
                // Steps grow until one wins the race with whoever keeps changing the thread.
                step_bytes = step_bytes.saturating_mul(if under_way { 2 } else { 1 });
            }
            under_way = true;
            known.position = step.reached;
            for json in &step.messages {
                known.bytes += json.len();
                known.messages.push(serde_json::from_str(json).map_err(failed)?);
            }
            if let Some(records) = step.records {
                if known.bytes >= MIN_CACHED_BYTES {
                    self.0.insert(key.clone(), Arc::new(known.clone()));
                }
                return Ok(Thread { messages: known.messages, records });
            }
        }
    }

    pub fn forget(&self, key: &ThreadKey) {
        self.0.remove(key);
    }

    pub fn forget_owner(&self, owner: &str) {
        self.0.retain(|key, _| key.owner != owner);
    }
}
