//! How many guests may be alive, how much memory they may hold, and each pipeline's share of both.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use helix_exchange::{Code, Failure, RunScope};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Set aside with each slot. An ordinary Rust guest needs no more, so guests that grow large
/// cannot make it fail.
pub const BASE_MEMORY: usize = 2 << 20;

/// A guest that calls another holds its own slot meanwhile, so an endless wait could deadlock.
const NESTED_WAIT: Duration = Duration::from_secs(5);

/// Tool calls and parses are short, so this many serve a host of any size.
const MAX_KEPT_FOR_CALLS: usize = 256;

/// Nobody may hold more than this many times what is still free. Alone, a pipeline gets 94% of a
/// resource, so a host with one agent loses little; the rest waits for whoever comes next.
const SHARE_OF_FREE: usize = 16;

/// Whether one who holds `held` of a resource may have more of what is `free`.
pub fn within_share(held: usize, free: usize) -> bool {
    held < free.saturating_mul(SHARE_OF_FREE)
}

pub struct Capacity {
    slots: Arc<Semaphore>,
    total: usize,
    memory: usize,
    /// What all guests hold beyond their base memory.
    growth: AtomicUsize,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
}

/// What one pipeline's guests hold, whichever version of it they run.
pub(crate) struct Account {
    slots: AtomicUsize,
    growth: AtomicUsize,
    /// Its places in the line for the threads that run heavy guests.
    pub turns: Arc<Semaphore>,
}

/// One instance's slots, which count against its pipeline until this is dropped.
pub(crate) struct Slots {
    permit: OwnedSemaphorePermit,
    account: Arc<Account>,
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.account.slots.fetch_sub(self.permit.num_permits(), Relaxed);
    }
}

impl Capacity {
    pub(crate) fn new(instances: u32, memory: usize) -> Arc<Self> {
        let total = instances as usize;
        let slots = Arc::new(Semaphore::new(total));
        Arc::new(Capacity { slots, total, memory, growth: AtomicUsize::new(0), accounts: Mutex::default() })
    }

    /// A slot for the first guest of a run that can lead to these pipelines. A sixteenth of the slots is
    /// kept from new runs, so that runs already under way can call their tools and parse their files.
    pub fn admit<'a>(&self, pipelines: impl IntoIterator<Item = &'a str>) -> Result<OwnedSemaphorePermit, Failure> {
        let free = self
            .slots
            .available_permits()
            .saturating_sub((self.total / 16).min(MAX_KEPT_FOR_CALLS))
            .min(self.free_memory() / BASE_MEMORY);
        if free == 0 {
            return Err(full());
        }
        pipelines.into_iter().try_for_each(|name| check_share(name, &self.account(name), free))?;
        self.slots.clone().try_acquire_owned().map_err(|_| full())
    }

    pub(crate) async fn take_slots(
        &self,
        count: u32,
        scope: &RunScope,
        name: &str,
        account: &Arc<Account>,
    ) -> Result<Slots, Failure> {
        let reserved = scope.reserved_slot.lock().take();
        let is_admitted = reserved.is_some() && count == 1;
        let mut permit = match reserved {
            Some(reserved) => reserved,
            None => {
                let wait = tokio::time::timeout(NESTED_WAIT, self.slots.clone().acquire_owned());
                Box::pin(wait).await.ok().and_then(Result::ok).ok_or_else(full)?
            }
        };
        if !is_admitted {
            // Waiting for several would hold up all who need one.
            permit.merge(self.slots.clone().try_acquire_many_owned(count - 1).map_err(|_| full())?);
            check_share(name, account, self.slots.available_permits() + 1)?;
            if self.memory_in_use() > self.memory {
                return Err(full());
            }
        }
        account.slots.fetch_add(permit.num_permits(), Relaxed);
        Ok(Slots { permit, account: account.clone() })
    }

    pub(crate) fn account(&self, pipeline: &str) -> Arc<Account> {
        let mut accounts = self.accounts.lock();
        if let Some(account) = accounts.get(pipeline) {
            return account.clone();
        }
        let turns = Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));
        let account = Arc::new(Account { slots: AtomicUsize::new(0), growth: AtomicUsize::new(0), turns });
        accounts.insert(pipeline.to_owned(), account.clone());
        account
    }

    /// Growth may take three quarters of the budget at most, which leaves room to admit small guests.
    pub(crate) fn grow(&self, account: &Account, bytes: usize) -> bool {
        let ceiling = (self.memory / 4 * 3).min(self.memory.saturating_sub(self.slots_in_use() * BASE_MEMORY));
        let held = account.growth.load(Relaxed) + bytes;
        let charge = |growth| Some(growth + bytes).filter(|next| within_share(held, ceiling.saturating_sub(*next)));
        self.growth
            .fetch_update(Relaxed, Relaxed, charge)
            .inspect(|_| _ = account.growth.fetch_add(bytes, Relaxed))
            .is_ok()
    }

    pub(crate) fn shrink(&self, account: &Account, bytes: usize) {
        account.growth.fetch_sub(bytes, Relaxed);
        self.growth.fetch_sub(bytes, Relaxed);
    }

    pub fn slots(&self) -> usize {
        self.total
    }

    pub fn slots_in_use(&self) -> usize {
        self.total - self.slots.available_permits()
    }

    /// Bytes of linear memory that all guests together may hold.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Bytes of linear memory charged to live guests.
    pub fn memory_in_use(&self) -> usize {
        self.slots_in_use() * BASE_MEMORY + self.growth.load(Relaxed)
    }

    fn free_memory(&self) -> usize {
        self.memory.saturating_sub(self.memory_in_use())
    }
}

fn check_share(name: &str, account: &Account, free: usize) -> Result<(), Failure> {
    if within_share(account.slots.load(Relaxed), free) {
        return Ok(());
    }
    Err(Failure::new(Code::Overloaded, format!("{name} has its share of the host's sandboxes. Try again shortly.")))
}

pub(crate) fn full() -> Failure {
    Failure::new(Code::Overloaded, "The host has no room for another sandbox. Try again shortly.")
}
