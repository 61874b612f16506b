//! A component's bytes, with the signature that came with them.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bytes::Bytes;
use helix_sandbox::MAX_COMPONENT_BYTES;
use sha2::{Digest, Sha256};

/// A minisign signature takes 300 bytes, and its two comments at most 9 KiB.
const MAX_SIGNATURE_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Component {
    pub wasm: Bytes,
    /// The text of a `.minisig` file.
    pub signature: Option<String>,
}

impl Component {
    /// Takes the signature from `PATH.minisig`, where minisign puts it.
    pub async fn read(path: &Path) -> anyhow::Result<Component> {
        let path = path.to_owned();
        let read = move || {
            let unreadable = |path: &Path| format!("cannot read {}", path.display());
            let wasm = read_to_limit(&path, MAX_COMPONENT_BYTES).with_context(|| unreadable(&path))?;
            let beside = signature_path(&path);
            let signature = match read_to_limit(&beside, MAX_SIGNATURE_BYTES) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                signature => Some(signature.with_context(|| unreadable(&beside))?),
            };
            Component::new(wasm.into(), signature.as_deref())
        };
        tokio::task::spawn_blocking(read).await?
    }

    pub fn new(wasm: Bytes, signature: Option<&[u8]>) -> anyhow::Result<Component> {
        let fits = signature.is_none_or(|signature| signature.len() <= MAX_SIGNATURE_BYTES);
        ensure!(fits, "the signature is too large to be one of minisign's");
        Ok(Component { wasm, signature: signature.map(|signature| String::from_utf8_lossy(signature).into_owned()) })
    }

    pub async fn digest(&self) -> anyhow::Result<String> {
        digest(self.wasm.clone()).await
    }
}

/// The SHA-256 in hex, worked out away from the threads that serve.
pub(super) async fn digest(bytes: Bytes) -> anyhow::Result<String> {
    Ok(tokio::task::spawn_blocking(move || hex::encode(Sha256::digest(bytes))).await?)
}

fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("minisig")
}

/// Reads no more than it takes to see that the file is too large.
fn read_to_limit(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
