//! A host while it serves: its current configuration, and replacing that.

use std::sync::Arc;

use anyhow::{bail, ensure};
use arc_swap::ArcSwap;
use helix_exchange::OneLine;
use tokio::sync::{Mutex, Notify};

use super::listeners::Listeners;
use super::{ConfigFile, Host, Loaded};

pub const NOTHING_TO_SERVE: &str = "nothing to serve; add a workflow with an agui:// or a2ui:// trigger";

pub struct Service {
    pub host: Host,
    loaded: ArcSwap<Loaded>,
    listeners: Mutex<Listeners>,
    /// Reloads and deploys take turns, so that no version is checked against grants that are being replaced.
    pub(super) changing: Mutex<()>,
    pub(super) reloaded: Notify,
}

impl Service {
    /// Loads the file, but does not listen yet.
    pub async fn new(host: Host, file: ConfigFile) -> anyhow::Result<Arc<Service>> {
        let loaded = ArcSwap::from_pointee(load_to_serve(&host, file).await?);
        Ok(Arc::new(Service {
            host,
            loaded,
            listeners: Mutex::default(),
            changing: Mutex::default(),
            reloaded: Notify::new(),
        }))
    }

    /// The configuration that new runs get.
    pub fn loaded(&self) -> Arc<Loaded> {
        self.loaded.load_full()
    }

    pub async fn listen(&self) -> anyhow::Result<()> {
        self.switch(&mut *self.listeners.lock().await, self.loaded()).await.map(drop)
    }

    /// Stops accepting, for good. Connections that are open go on.
    pub async fn stop_listening(&self) {
        self.listeners.lock().await.close();
    }

    /// Reads the file again and serves it, or changes nothing. Gives where each endpoint leads.
    pub async fn reload(&self) -> anyhow::Result<Vec<String>> {
        let outcome = self.try_reload().await;
        match &outcome {
            Ok(_) => tracing::info!("Reloaded {}", self.loaded().file.path.display()),
            Err(error) => tracing::error!("Not reloaded: {}", OneLine(&format!("{error:#}"))),
        }
        outcome
    }

    async fn try_reload(&self) -> anyhow::Result<Vec<String>> {
        let _turn = self.changing.lock().await;
        let current = self.loaded();
        let file = ConfigFile::open(&current.file.path)?;
        file.check_needs_no_restart(&current.file)?;
        let next = Arc::new(load_to_serve(&self.host, file).await?);
        check_still_served(&current, &next)?;
        let mut listeners = self.listeners.lock().await;
        ensure!(!listeners.is_empty(), "the host is starting or stopping");
        self.switch(&mut listeners, next).await
    }

    async fn switch(&self, listeners: &mut Listeners, next: Arc<Loaded>) -> anyhow::Result<Vec<String>> {
        listeners.serve(&next.routes).await.map_err(|mistake| next.file.explain(mistake))?;
        let endpoints = listeners.describe(&next.routes);
        self.loaded.store(next);
        self.reloaded.notify_one();
        endpoints.iter().for_each(|endpoint| tracing::info!("Serving {endpoint}"));
        Ok(endpoints)
    }
}

/// A file that would take a deployed version out of service, as new keys can, is a bad file.
fn check_still_served(current: &Loaded, next: &Loaded) -> anyhow::Result<()> {
    for (name, code) in next.sources.deployed() {
        let is_served = current.sources.named(name).is_some_and(|code| code.slot.load().is_some());
        if let Some(problem) = code.problem().filter(|_| is_served) {
            bail!(next.file.explain(code.written.mistake(format!("{problem}; first deploy another, or `remove` it"))));
        }
    }
    Ok(())
}

async fn load_to_serve(host: &Host, file: ConfigFile) -> anyhow::Result<Loaded> {
    let loaded = host.load(file).await?;
    ensure!(!loaded.routes.is_empty(), "{}: {NOTHING_TO_SERVE}", loaded.file.path.display());
    Ok(loaded)
}
