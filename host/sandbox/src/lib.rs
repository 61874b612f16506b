//! Runs `helix:pipeline` components on Wasmtime, with a fresh instance for every run.
//!
//! It knows nothing of protocols or YAML: a [`Profile`] says what a guest may do.

mod bindings;
mod capacity;
mod compile;
mod composition;
mod convert;
mod cpu;
pub mod egress;
mod engine;
mod guest;
mod imports;
mod json;
mod log;
mod memory;
mod output;
mod state;
pub mod trace;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use helix_exchange::Capabilities;
use wasmtime::component::Linker;

pub use capacity::{BASE_MEMORY, Capacity, within_share};
pub use compile::{Compiler, LoadError, MAX_COMPONENT_BYTES, compile_stdin_to_stdout};
pub use guest::Guest;
pub use json::{TooComplex, count_json_values};

pub struct Settings {
    /// Guests alive at once.
    pub instances: u32,
    /// Bytes of linear memory for all guests together.
    pub memory: usize,
    pub compiler: Compiler,
    /// A private folder for compiled code.
    pub cache_dir: PathBuf,
}

/// What one pipeline's instances are given, and held to.
pub struct Profile {
    /// The pipeline's target, such as `wasm://triage`.
    pub name: String,
    /// JSON.
    pub config: String,
    pub memory: usize,
    pub cpu: Duration,
    pub capabilities: Arc<dyn Capabilities>,
    pub egress: egress::Grants,
}

/// One for the process.
pub struct Sandbox {
    linker: Linker<state::GuestState>,
    cache: compile::Cache,
    capacity: Arc<Capacity>,
    scheduler: cpu::Scheduler,
}

impl Sandbox {
    pub fn new(settings: Settings) -> Result<Arc<Sandbox>, LoadError> {
        let engine = engine::for_serving(settings.instances).map_err(LoadError::host)?;
        Ok(Arc::new(Sandbox {
            linker: state::linker(&engine).map_err(LoadError::host)?,
            cache: compile::Cache::new(&engine, settings.cache_dir, settings.compiler),
            capacity: Capacity::new(settings.instances, settings.memory),
            scheduler: cpu::Scheduler::new(&engine).map_err(LoadError::host)?,
        }))
    }

    /// Compiles a component, or finds it compiled, and checks it against the `pipeline` world.
    pub async fn load(self: &Arc<Self>, wasm: &[u8]) -> Result<Guest, LoadError> {
        let component = self.cache.component(wasm).await?;
        let slots = composition::slots_needed(wasm);
        if slots as usize > self.capacity.slots() {
            return Err(LoadError::Host(format!("it is composed, and needs {slots} slots (`limits.instances`)")));
        }
        Guest::new(self.clone(), &component, slots)
    }

    pub fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    /// CPU time that all guests have used so far.
    pub fn cpu_spent(&self) -> Duration {
        self.scheduler.spent()
    }
}
