//! Where each pipeline's code comes from.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use helix_sandbox::{MAX_COMPONENT_BYTES, Sandbox};

use super::ConfigFile;
use crate::config::Mistake;
use crate::workflow::GuestSlot;

/// Fills each pipeline's slot.
pub async fn load_all(
    sandbox: &Arc<Sandbox>,
    file: &ConfigFile,
    slots: &HashMap<String, GuestSlot>,
) -> Result<(), Mistake> {
    let mut loaded = HashMap::new();
    for pipeline in &file.config.pipelines {
        let source = &pipeline.source;
        if !loaded.contains_key(source.as_str()) {
            let path = file.folder.join(source.as_str());
            let wasm = read_component(&path).map_err(|error| {
                source.mistake(format!("cannot read {}: {error}; build it, or correct `source`", path.display()))
            })?;
            let guest = sandbox.load(&wasm).await.map_err(|error| source.mistake(format!("{source} {error}")))?;
            loaded.insert(source.as_str(), Arc::new(guest));
        }
        slots[pipeline.id.as_str()].store(loaded.get(source.as_str()).cloned());
    }
    Ok(())
}

/// Reads no more than it takes to see that the file is too large.
fn read_component(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut wasm = Vec::new();
    std::fs::File::open(path)?.take(MAX_COMPONENT_BYTES as u64 + 1).read_to_end(&mut wasm)?;
    Ok(wasm)
}
