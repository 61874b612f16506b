//! Deploying to a host while it serves.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use helix_exchange::Failure;
use helix_sandbox::Guest;
use serde::{Deserialize, Serialize};

use super::imports::Grantee;
use super::sources::Sources;
use super::{Service, follower};
use crate::deploy::{Component, Version, check_name, short};

/// How soon a host sees what was deployed to another. Each look is one read of the store.
const POLL_EVERY: Duration = Duration::from_secs(1);

/// A deployed name, as this host sees it.
#[derive(Serialize, Deserialize)]
pub struct Deployment {
    pub name: String,
    /// The digest of the live version.
    pub live: Option<String>,
    /// Newest first.
    pub versions: Vec<Version>,
    /// The pipelines that have the name as their source.
    pub used_by: Vec<String>,
    /// Why this host is not serving the live version.
    pub problem: Option<String>,
}

/// What a name was switched to.
#[derive(Serialize, Deserialize)]
pub struct Switched {
    /// None once it is removed.
    pub live: Option<String>,
    pub used_by: Vec<String>,
}

impl Service {
    pub async fn deploy(&self, name: &str, component: Component) -> anyhow::Result<Switched> {
        check_name(name)?;
        let refused = |error| refusal("the component", error);
        // Before taking a turn, so that a long compile does not hold up a rollback.
        let trusted = self.loaded().sources.trust.clone();
        let guest = trusted.load(&self.host.sandbox, &component).await.map_err(refused)?;

        let _turn = self.changing.lock().await;
        let sources = &self.loaded().sources;
        if sources.trust != trusted {
            sources.trust.verify(&component).await.map_err(refused)?;
        }
        Grantee::check(users(sources, name), &guest).map_err(refused)?;
        let (version, was_full) = self.host.follower.catalog.deploy(name, &component).await?;
        let switched = switch(sources, name, Some((&version, guest)));
        // A sweep reads every name's history.
        if was_full {
            self.host.follower.sweep().await;
        }
        Ok(switched)
    }

    /// An earlier version is held to the keys and grants of today.
    pub async fn rollback(&self, name: &str, to: Option<&str>) -> anyhow::Result<Switched> {
        let _turn = self.changing.lock().await;
        let (sources, follower) = (&self.loaded().sources, &self.host.follower);
        let seen = follower.catalog.history(name).await?;
        let next = seen.clone().rolled_back(to)?;
        let refused = |error| refusal(&format!("version {}", short(&next.live().digest)), error);
        let guest = follower.load(next.live(), &sources.trust).await.map_err(refused)?;
        Grantee::check(users(sources, name), &guest).map_err(refused)?;
        follower.catalog.replace(name, &seen, &next).await?;
        Ok(switch(sources, name, Some((next.live(), guest))))
    }

    pub async fn remove(&self, name: &str) -> anyhow::Result<Switched> {
        let _turn = self.changing.lock().await;
        self.host.follower.catalog.remove(name).await?;
        let switched = switch(&self.loaded().sources, name, None);
        self.host.follower.sweep().await;
        Ok(switched)
    }

    /// Every name that is deployed, or that a pipeline is waiting for.
    pub async fn deployments(&self) -> anyhow::Result<Vec<Deployment>> {
        let (mut histories, sources) = (self.host.follower.catalog.all().await?, &self.loaded().sources);
        let awaited = sources.deployed().map(|(name, _)| name.to_owned());
        let names = std::collections::BTreeSet::from_iter(awaited.chain(histories.keys().cloned()));
        let deployment = |name: String| {
            let (history, problem) = match histories.remove(&name).transpose() {
                Ok(history) => (history, sources.named(&name).and_then(|code| code.problem())),
                Err(error) => (None, Some(format!("`{name}`: {error}"))),
            };
            Deployment {
                live: history.as_ref().map(|history| history.live().digest.clone()),
                versions: history.map(|history| history.versions().to_vec()).unwrap_or_default(),
                used_by: targets(sources, &name),
                problem,
                name,
            }
        };
        Ok(names.into_iter().map(deployment).collect())
    }

    /// Serves what other hosts deploy, until it is dropped. While the store is away, nothing changes.
    pub async fn follow_deployments(self: Arc<Self>) {
        loop {
            while self.loaded().sources.deployed().next().is_none() {
                self.reloaded.notified().await;
            }
            tokio::time::sleep(POLL_EVERY).await;
            let _turn = self.changing.lock().await;
            // The store logs its own failures.
            _ = self.host.follower.catch_up(&self.loaded().sources).await;
        }
    }
}

fn switch(sources: &Sources, name: &str, to: Option<(&Version, Arc<Guest>)>) -> Switched {
    let live = to.as_ref().map(|(version, _)| version.digest.clone());
    match (sources.named(name), to) {
        (Some(code), Some((version, guest))) => follower::serve(code, version, guest),
        (Some(code), None) => follower::withdraw(code),
        (None, _) => {
            tracing::info!("`{name}`, which no pipeline uses, is at {}", live.as_deref().map_or("none", short))
        }
    }
    Switched { live, used_by: targets(sources, name) }
}

fn users<'a>(sources: &'a Sources, name: &str) -> &'a [Grantee] {
    sources.named(name).map_or(&[], |code| &code.users)
}

fn targets(sources: &Sources, name: &str) -> Vec<String> {
    users(sources, name).iter().map(|user| user.target.clone()).collect()
}

/// A failure of the store is no fault of the component's.
fn refusal(subject: &str, error: anyhow::Error) -> anyhow::Error {
    if error.is::<Failure>() { error } else { anyhow!("{subject} {error:#}") }
}
