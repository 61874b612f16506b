//! What has been pulled, kept on disk by digest so that a pinned source needs no registry.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use bytes::Bytes;

use crate::deploy::component;

/// Since a copy was last used. Going back to last month's pin should not need the registry.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct Copies(PathBuf);

impl Copies {
    pub fn new(data_dir: &Path) -> Copies {
        Copies(data_dir.join("oci"))
    }

    /// A digest comes from the registry, so it is checked before it names a file.
    fn path(&self, digest: &str) -> anyhow::Result<PathBuf> {
        let is_hex = |digits: &&str| digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        Ok(self.0.join(digest.strip_prefix("sha256:").filter(is_hex).context("only sha256 digests are supported")?))
    }

    /// None for a copy that is missing or damaged.
    pub(super) async fn get(&self, digest: &str) -> anyhow::Result<Option<Bytes>> {
        let path = self.path(digest)?;
        let Ok(bytes) = tokio::fs::read(&path).await.map(Bytes::from) else { return Ok(None) };
        _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Ok(has_digest(&bytes, digest).await?.then_some(bytes))
    }

    pub(super) async fn put(&self, digest: &str, bytes: Bytes) -> anyhow::Result<()> {
        let (folder, path) = (self.0.clone(), self.path(digest)?);
        let write = move || {
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&bytes)?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        tokio::task::spawn_blocking(write).await?.with_context(|| format!("cannot write to {}", self.0.display()))
    }

    /// To be called once all that is needed now has been used.
    pub fn remove_stale(&self) {
        for file in std::fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let unused = file.metadata().and_then(|file| file.modified()).ok().and_then(|used| used.elapsed().ok());
            if unused > Some(KEPT_FOR) {
                _ = std::fs::remove_file(file.path());
            }
        }
    }
}

pub(super) async fn has_digest(bytes: &Bytes, digest: &str) -> anyhow::Result<bool> {
    Ok(digest.strip_prefix("sha256:") == Some(&component::digest(bytes.clone()).await?))
}
