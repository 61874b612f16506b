//! How many guests may be alive, and who gets the next place.

use std::sync::Arc;
use std::time::Duration;

use helix_exchange::{Code, Failure, RunScope};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::memory::MemoryBudget;

/// A guest that calls another holds its own slot meanwhile, so an endless wait could deadlock.
const NESTED_WAIT: Duration = Duration::from_secs(5);

pub struct Capacity {
    slots: Arc<Semaphore>,
    total: usize,
    pub(crate) memory: Arc<MemoryBudget>,
}

impl Capacity {
    pub(crate) fn new(instances: u32, memory: usize) -> Self {
        let total = instances as usize;
        Capacity { slots: Arc::new(Semaphore::new(total)), total, memory: Arc::new(MemoryBudget::new(memory)) }
    }

    /// A slot for a new run's first guest. A sixteenth of the slots is kept from new runs, so that
    /// runs already under way can call their tools and parse their files.
    pub fn admit(&self) -> Result<OwnedSemaphorePermit, Failure> {
        let has_room = self.slots.available_permits() > self.total / 16 && self.memory.has_room();
        has_room.then(|| self.slots.clone().try_acquire_owned().ok()).flatten().ok_or_else(full)
    }

    pub(crate) async fn slot_for(&self, scope: &RunScope) -> Result<OwnedSemaphorePermit, Failure> {
        let reserved = scope.reserved_slot.lock().take();
        match reserved {
            Some(slot) => Ok(slot),
            None => {
                let wait = tokio::time::timeout(NESTED_WAIT, self.slots.clone().acquire_owned());
                Box::pin(wait).await.ok().and_then(Result::ok).ok_or_else(full)
            }
        }
    }

    pub fn slots(&self) -> usize {
        self.total
    }

    pub fn slots_in_use(&self) -> usize {
        self.total - self.slots.available_permits()
    }

    /// Bytes of linear memory charged to live guests.
    pub fn memory_in_use(&self) -> usize {
        self.memory.in_use()
    }
}

pub(crate) fn full() -> Failure {
    Failure::new(Code::Overloaded, "The host has no room for another sandbox. Try again shortly.")
}
