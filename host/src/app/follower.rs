//! Keeps each deployed name's slot at the version that the store calls live.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use helix_exchange::{Failure, OneLine};
use helix_sandbox::{Guest, Sandbox};
use parking_lot::Mutex;

use super::sources::{Attempt, Code, Sources};
use crate::deploy::{Catalog, Trust, Version, short};

/// A version that would not load may have met a full disk. Trying it again can cost a compile.
const RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct Follower {
    pub catalog: Catalog,
    sandbox: Arc<Sandbox>,
    /// The digests of all versions when the store was last read.
    known: Mutex<HashSet<String>>,
}

impl Follower {
    pub fn new(catalog: Catalog, sandbox: Arc<Sandbox>) -> Follower {
        Follower { catalog, sandbox, known: Mutex::default() }
    }

    /// Fails only if the store does. A version that will not load leaves its slot as it was, so that
    /// a host can always start and be given a better one.
    pub async fn catch_up(&self, sources: &Sources) -> anyhow::Result<()> {
        if sources.deployed().next().is_none() {
            return Ok(());
        }
        let histories = self.catalog.all().await?;
        for (name, code) in sources.deployed() {
            match histories.get(name) {
                None => withdraw(code),
                Some(Err(error)) if is_due(code, None) => fail(code, None, format!("`{name}`: {error}")),
                Some(Ok(history)) if is_due(code, Some(history.live())) => {
                    self.switch(code, history.live(), &sources.trust).await?;
                }
                Some(_) => {}
            }
        }
        let versions = histories.values().flatten().flat_map(|history| history.versions());
        let kept: HashSet<_> = versions.map(|version| version.digest.clone()).collect();
        let before = std::mem::replace(&mut *self.known.lock(), kept.clone());
        before.difference(&kept).for_each(|digest| self.sandbox.forget(digest));
        Ok(())
    }

    async fn switch(&self, code: &Code, version: &Version, trust: &Trust) -> anyhow::Result<()> {
        match self.load(version, trust).await {
            Ok(guest) => {
                code.warn_of_lacking_grants(&guest);
                serve(code, version, guest);
            }
            Err(error) if error.is::<Failure>() => return Err(error),
            Err(error) => {
                let problem = format!("version {} of `{}` {error:#}", short(&version.digest), code.written);
                fail(code, Some(version), problem);
            }
        }
        Ok(())
    }

    pub async fn load(&self, version: &Version, trust: &Trust) -> anyhow::Result<Arc<Guest>> {
        trust.load(&self.sandbox, &self.catalog.component(version).await?).await
    }

    /// Frees the room of versions that no history names. What it misses, the next one gets.
    pub async fn sweep(&self) {
        match self.catalog.sweep().await {
            Ok(removed) => removed.iter().for_each(|digest| self.sandbox.forget(digest)),
            Err(error) => tracing::warn!("Unused components were not removed: {error:#}"),
        }
    }
}

fn is_due(code: &Code, version: Option<&Version>) -> bool {
    let is_settled = |last: &Attempt| last.problem.is_none() || last.at.elapsed() < RETRY_AFTER;
    !code.last_attempt.lock().as_ref().is_some_and(|last| last.version.as_ref() == version && is_settled(last))
}

pub fn serve(code: &Code, version: &Version, guest: Arc<Guest>) {
    code.slot.store(Some(guest));
    *code.last_attempt.lock() = Some(Attempt { version: Some(version.clone()), problem: None, at: Instant::now() });
    tracing::info!("`{}` is at version {}", code.written, short(&version.digest));
}

pub fn withdraw(code: &Code) {
    code.slot.store(None);
    if code.last_attempt.lock().take().is_some() {
        tracing::warn!("`{}` is no longer deployed", code.written);
    }
}

fn fail(code: &Code, version: Option<&Version>, problem: String) {
    tracing::error!("Not loaded: {}", OneLine(&problem));
    *code.last_attempt.lock() = Some(Attempt { version: version.cloned(), problem: Some(problem), at: Instant::now() });
}
