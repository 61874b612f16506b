//! Linear memory: a limit for each instance, and one budget for all of them.

use std::sync::Arc;

use helix_exchange::{Code, Failure};
use parking_lot::Mutex;

use crate::{capacity, engine};

/// Set aside for each instance as it starts. An ordinary Rust guest needs no more, so guests that
/// grow large cannot make it fail.
pub const BASE_MEMORY: usize = 2 << 20;

pub struct MemoryBudget {
    limit: usize,
    charged: Mutex<Charged>,
}

#[derive(Default)]
struct Charged {
    bases: usize,
    growth: usize,
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Self {
        MemoryBudget { limit, charged: Mutex::default() }
    }

    pub fn in_use(&self) -> usize {
        let charged = self.charged.lock();
        charged.bases + charged.growth
    }

    pub fn has_room(&self) -> bool {
        self.in_use() + BASE_MEMORY <= self.limit
    }

    /// Growth may take three quarters of the budget at most, which leaves room to admit small guests.
    fn charge(&self, bases: usize, growth: usize) -> bool {
        let mut charged = self.charged.lock();
        let next = Charged { bases: charged.bases + bases, growth: charged.growth + growth };
        let fits = next.bases + next.growth <= self.limit && next.growth <= self.limit / 4 * 3;
        if fits {
            *charged = next;
        }
        fits
    }
}

/// One instance's account. Dropping it gives the memory back.
pub struct MemoryLimiter {
    budget: Arc<MemoryBudget>,
    limit: usize,
    /// Over all of the instance's memories.
    size: usize,
}

impl MemoryLimiter {
    pub fn new(budget: &Arc<MemoryBudget>, limit: usize) -> Result<Self, Failure> {
        if !budget.charge(BASE_MEMORY, 0) {
            return Err(capacity::full());
        }
        Ok(MemoryLimiter { budget: budget.clone(), limit, size: 0 })
    }
}

impl Drop for MemoryLimiter {
    fn drop(&mut self) {
        let mut charged = self.budget.charged.lock();
        charged.bases -= BASE_MEMORY;
        charged.growth -= self.size.saturating_sub(BASE_MEMORY);
    }
}

/// Refusals trap. Guests would abort on a failed allocation anyway, and the cause would be lost.
impl wasmtime::ResourceLimiter for MemoryLimiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        let size = self.size.saturating_add(desired - current);
        if size > self.limit {
            let message = format!("The pipeline passed its {} MiB of memory (`limits.memory`).", self.limit >> 20);
            return Err(Failure::new(Code::MemoryLimit, message).into());
        }
        if size > BASE_MEMORY && !self.budget.charge(0, size - self.size.max(BASE_MEMORY)) {
            let message = "The host has no more memory for pipelines (`limits.total-memory`).";
            return Err(Failure::new(Code::MemoryLimit, message).into());
        }
        self.size = size;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= engine::TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        engine::CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        engine::TABLES as usize
    }

    fn memories(&self) -> usize {
        engine::MEMORIES as usize
    }
}
