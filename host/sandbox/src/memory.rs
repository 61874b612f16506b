//! One instance's linear memory and tables, held to its own limit and charged to the host's budget.

use std::sync::Arc;

use helix_exchange::{Code, Failure};

use crate::capacity::{Account, BASE_MEMORY, Capacity};
use crate::engine;

pub struct MemoryLimiter {
    capacity: Arc<Capacity>,
    account: Arc<Account>,
    limit: usize,
    /// Over all of the instance's memories.
    size: usize,
}

impl MemoryLimiter {
    pub fn new(capacity: Arc<Capacity>, account: Arc<Account>, limit: usize) -> Self {
        MemoryLimiter { capacity, account, limit, size: 0 }
    }
}

impl Drop for MemoryLimiter {
    fn drop(&mut self) {
        self.capacity.shrink(&self.account, self.size.saturating_sub(BASE_MEMORY));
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
        if size > BASE_MEMORY && !self.capacity.grow(&self.account, size - self.size.max(BASE_MEMORY)) {
            let message = "The host has no more memory for pipelines (`limits.total-memory`).";
            return Err(Failure::new(Code::MemoryLimit, message).into());
        }
        self.size = size;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > engine::TABLE_ELEMENTS {
            let message = format!("The pipeline grew a table past {} elements.", engine::TABLE_ELEMENTS);
            return Err(Failure::new(Code::MemoryLimit, message).into());
        }
        Ok(true)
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
