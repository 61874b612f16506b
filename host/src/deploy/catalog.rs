//! The deployed names and their components, in a store that other hosts may be changing too.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, ensure};
use helix_exchange::{Code, Failure};
use tokio::sync::OnceCell;

use super::{Component, History, Version};
use crate::session::{self, Deployments, SessionsConfig};

const PREFIX: &str = "pipeline/";

pub struct Catalog {
    config: SessionsConfig,
    data_dir: PathBuf,
    /// A host that deploys nothing never opens it.
    store: OnceCell<Arc<dyn Deployments>>,
}

impl Catalog {
    pub fn new(config: SessionsConfig, data_dir: &Path) -> Catalog {
        Catalog { config, data_dir: data_dir.into(), store: OnceCell::new() }
    }

    async fn store(&self) -> anyhow::Result<&Arc<dyn Deployments>> {
        self.store.get_or_try_init(|| session::open_deployments(&self.config, &self.data_dir)).await
    }

    /// Every name. One record that cannot be read does not hide the others.
    pub async fn all(&self) -> anyhow::Result<BTreeMap<String, anyhow::Result<History>>> {
        let records = self.store().await?.records(PREFIX).await?.into_iter();
        Ok(records.map(|(key, stored)| (key[PREFIX.len()..].to_owned(), History::parse(&stored))).collect())
    }

    pub async fn history(&self, name: &str) -> anyhow::Result<History> {
        History::parse(&self.store().await?.record(&key(name)).await?.ok_or_else(|| unknown(name))?)
    }

    pub async fn component(&self, version: &Version) -> anyhow::Result<Component> {
        let wasm = self.store().await?.blob(&version.digest).await?;
        let wasm = wasm.context("is missing from the store; deploy it again")?;
        let component = Component { wasm, signature: version.signature.clone() };
        ensure!(
            component.digest().await? == version.digest,
            "is damaged in the store; `remove` it and deploy it again"
        );
        Ok(component)
    }

    /// Makes the component the live version of `name`, and says whether an earlier one may have had to go.
    pub async fn deploy(&self, name: &str, component: &Component) -> anyhow::Result<(Version, bool)> {
        let store = self.store().await?;
        let version = Version {
            digest: store.put_blob(component.wasm.clone()).await?,
            size: component.wasm.len() as u64,
            deployed: UNIX_EPOCH + Duration::from_secs(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs()),
            signature: component.signature.clone(),
            rolled_back: false,
        };
        let mut was_full = false;
        self.change(name, |stored| {
            let earlier = stored.map(History::parse).transpose()?;
            was_full = earlier.as_ref().is_some_and(History::is_full);
            Ok(Some(History::with_new(earlier, version.clone())))
        })
        .await?;
        // Another host may have swept it away while no record named it.
        if !store.blobs().await?.contains(&version.digest) {
            store.put_blob(component.wasm.clone()).await?;
        }
        Ok((version, was_full))
    }

    /// Stores `next`, unless somebody has changed the name since `seen` was read.
    pub async fn replace(&self, name: &str, seen: &History, next: &History) -> anyhow::Result<()> {
        self.change(name, |stored| {
            let is_unchanged = stored.map(History::parse).transpose()?.as_ref() == Some(seen);
            ensure!(is_unchanged, "`{name}` was changed meanwhile; look at `list`, and try again");
            Ok(Some(next.clone()))
        })
        .await
    }

    pub async fn remove(&self, name: &str) -> anyhow::Result<()> {
        self.change(name, |stored| stored.map(|_| None).ok_or_else(|| unknown(name).into())).await
    }

    async fn change(
        &self,
        name: &str,
        mut next: impl FnMut(Option<&str>) -> anyhow::Result<Option<History>>,
    ) -> anyhow::Result<()> {
        let (store, key) = (self.store().await?, key(name));
        loop {
            let stored = store.record(&key).await?;
            let next = next(stored.as_deref())?.map(|history| serde_json::to_string(&history)).transpose()?;
            if store.compare_and_set(&key, stored.as_deref(), next.as_deref()).await? {
                return Ok(());
            }
        }
    }

    /// Removes the components that no history names, and gives their digests.
    pub async fn sweep(&self) -> anyhow::Result<Vec<String>> {
        let (store, mut removed) = (self.store().await?, Vec::new());
        let (stored, named) = (store.blobs().await?, self.named().await?);
        for digest in stored.into_iter().filter(|digest| !named.contains(digest)) {
            let wasm = store.blob(&digest).await?;
            store.remove_blob(&digest).await?;
            // Either this sees another host's new record, or that host's `deploy` sees the gap.
            match wasm {
                Some(wasm) if self.named().await?.contains(&digest) => _ = store.put_blob(wasm).await?,
                _ => removed.push(digest),
            }
        }
        Ok(removed)
    }

    /// Fails on a record that cannot be read, since it may name any component.
    async fn named(&self) -> anyhow::Result<HashSet<String>> {
        let mut named = HashSet::new();
        for history in self.all().await?.into_values() {
            named.extend(history?.versions().iter().map(|version| version.digest.clone()));
        }
        Ok(named)
    }
}

fn key(name: &str) -> String {
    format!("{PREFIX}{name}")
}

fn unknown(name: &str) -> Failure {
    Failure::new(Code::NotFound, format!("nothing is deployed as {name:?}; `list` shows what is"))
}
