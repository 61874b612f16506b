//! A sandbox in the test's own process, for what cannot be brought about from outside the host.

use std::path::PathBuf;
use std::sync::Arc;

use helix_exchange::{Body, Exchange, NoCapabilities, RunScope};
use helix_sandbox::{Compiler, Guest, Profile, Sandbox, Settings};

use super::{BINARY, PATIENCE, built, shared_cache};

pub fn sandbox(compiler: Compiler, cache_dir: PathBuf) -> Arc<Sandbox> {
    Sandbox::new(Settings { instances: 4, memory: 256 << 20, compiler, cache_dir }).unwrap()
}

pub async fn load(guest: &str) -> (Arc<Sandbox>, Guest) {
    let compiler = Compiler { program: BINARY.into(), argument: helix_wasm_host::app::COMPILE_COMMAND };
    let sandbox = sandbox(compiler, shared_cache());
    let guest = sandbox.load(&built(guest)).await.unwrap();
    (sandbox, guest)
}

/// With nothing granted.
pub fn profile() -> Profile {
    Profile {
        name: "wasm://embedded".into(),
        config: "{}".into(),
        memory: 64 << 20,
        cpu: PATIENCE,
        capabilities: Arc::new(NoCapabilities),
        egress: Default::default(),
    }
}

pub fn exchange(text: String) -> Exchange {
    Exchange::new(Body::Text(text), Arc::new(RunScope::new("run".into(), 1, 0, 1 << 20)))
}
