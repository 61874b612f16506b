//! Wasmtime's settings.

use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig, WasmFeatures};

/// One instance's share of the pool. Python needs 14 core instances and a table of 5,718
/// elements, and JavaScript two memories. Two Rust guests that are composed into one fit too.
pub const CORE_INSTANCES: u32 = 32;
pub const MEMORIES: u32 = 2;
pub const TABLES: u32 = 4;
pub const TABLE_ELEMENTS: usize = 20_000;

/// Dirty pages that a freed slot resets in place rather than returns. A typical run fits, and so
/// costs no page faults.
const KEEP_RESIDENT: usize = 256 * 1024;

/// All that shapes compiled code, and so is the same when compiling and when serving.
pub fn for_compiling() -> Config {
    let mut config = Config::new();
    config
        .wasm_component_model_async(true)
        .wasm_features(WasmFeatures::GC | WasmFeatures::EXCEPTIONS | WasmFeatures::MEMORY64, false)
        .epoch_interruption(true)
        .generate_address_map(false)
        .native_unwind_info(false);
    config
}

pub fn for_serving(instances: u32) -> wasmtime::Result<Engine> {
    let mut config = for_compiling();
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(instances)));
    Engine::new(&config).or_else(|error| {
        tracing::warn!("Guests will start more slowly, as address space for a pool was refused: {error:#}");
        Engine::new(&for_compiling())
    })
}

fn pool(instances: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(instances)
        .max_core_instances_per_component(CORE_INSTANCES)
        .total_core_instances(instances * CORE_INSTANCES)
        .max_memories_per_component(MEMORIES)
        .total_memories(instances * MEMORIES)
        .max_tables_per_component(TABLES)
        .total_tables(instances * TABLES)
        .table_elements(TABLE_ELEMENTS)
        // A guest holds one stack, and a second only while a blocking WASI call waits.
        .total_stacks(instances + instances / 8 + 16);
    // Without the kernel's list of dirty pages, keeping memory means clearing all of it.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(KEEP_RESIDENT);
    }
    pool.table_keep_resident(16 * 1024);
    pool
}
