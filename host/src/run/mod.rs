//! A run, from admission to its one last event. It alone owns ids, order, the deadline and cancelling.

mod admission;
mod client;
mod cluster;
mod drain;
mod driver;
mod framer;
mod live;
mod merge;
mod registry;
mod request;
mod thread;

use std::sync::Arc;

use helix_exchange::{Caller, Failure};
use helix_sandbox::Sandbox;

pub use admission::{Admission, Arrival, Room};
pub use client::Client;
pub use drain::holds_within;
pub use live::{Opening, Subscription};
pub use request::{Memory, RunRequest};
pub use thread::{ThreadView, is_private, thread_key};

use crate::attachments::Attachments;
use crate::session::{Store, ThreadKey};
use crate::settings::HostLimits;
use crate::telemetry::RunRecord;
use crate::workflow::Workflow;
use cluster::Cluster;
use registry::Registry;

/// What runs share for as long as the process lives.
pub struct Runs {
    admission: Admission,
    registry: Registry,
    /// The other hosts, where the store is shared.
    cluster: Option<Cluster>,
    store: Option<Arc<dyn Store>>,
}

/// What a run takes from the configuration that it began under.
pub struct RunSettings {
    pub limits: HostLimits,
    pub attachments: Attachments,
    /// Whether the YAML has a `sessions:` block.
    pub sessions_configured: bool,
}

impl Runs {
    pub fn new(room: Room, sandbox: Arc<Sandbox>, store: Option<Arc<dyn Store>>) -> Arc<Self> {
        let cluster = store.as_ref().and_then(Cluster::join);
        Arc::new(Runs { admission: Admission::new(room, sandbox), registry: Registry::default(), cluster, store })
    }

    /// Starts a run that did not come over HTTP.
    pub async fn start(
        self: &Arc<Self>,
        settings: &Arc<RunSettings>,
        workflow: &Arc<Workflow>,
        caller: Option<Caller>,
        request: RunRequest,
    ) -> Result<Subscription, Failure> {
        self.start_arrival(settings, workflow, caller, request, Arrival::default()).await
    }

    /// Starts a run, or refuses it before anything has been sent.
    pub async fn start_arrival(
        self: &Arc<Self>,
        settings: &Arc<RunSettings>,
        workflow: &Arc<Workflow>,
        caller: Option<Caller>,
        request: RunRequest,
        arrival: Arrival<'_>,
    ) -> Result<Subscription, Failure> {
        request.validate()?;
        workflow.check_ready()?;
        let key = thread_key(caller.as_ref(), &request.thread_id);
        let client = Client::of(caller.as_ref(), arrival.address);
        let ticket = self.admission.admit(workflow, client, &settings.limits, arrival.memory)?;
        let (live, subscription) = live::LiveRun::new(&request);
        let run = driver::Run {
            runs: self.clone(),
            settings: settings.clone(),
            workflow: workflow.clone(),
            live,
            key,
            ticket,
        };
        let replaced = self.enter(&run, &request).await?;
        let record = RunRecord::begin(&workflow.id, &request.run_id, &request.thread_id, arrival.traceparent);
        tokio::spawn(run.drive(Box::new(driver::Start { caller, request, replaced }), record));
        Ok(subscription)
    }

    /// Gives the run its place on the thread, here and among other hosts. Gives the runs here that are stopping for it.
    async fn enter(&self, run: &driver::Run, request: &RunRequest) -> Result<Vec<Arc<live::LiveRun>>, Failure> {
        let (key, limits) = (&run.key, &run.settings.limits);
        let enter_here = || self.registry.enter(key, &run.live, request.exclusive);
        let Some(cluster) = &self.cluster else { return enter_here() };
        let lease = Box::pin(cluster.admit(key, &run.live, request, run.ticket.client.as_ref(), limits)).await?;
        let replaced = enter_here()?;
        Box::pin(cluster.enter(key, &lease, request.exclusive, limits)).await.map(|()| replaced)
    }

    /// Follows the thread's resumable run from its first event. Given a run's id, it also finds
    /// that run just after it has ended unread.
    pub async fn rejoin(&self, key: &ThreadKey, run_id: Option<&str>) -> Result<Option<Subscription>, Failure> {
        match (self.registry.find(key, run_id), &self.cluster) {
            _ if !is_private(key) => Ok(None),
            (None, Some(cluster)) => cluster.rejoin(key, run_id).await,
            (found, _) => Ok(found.and_then(|live| live.subscribe())),
        }
    }

    /// Stops that run, or all of the thread's. False if none was running.
    pub async fn stop(&self, key: &ThreadKey, run_id: Option<&str>) -> Result<bool, Failure> {
        let stopped_here = self.registry.stop(key, run_id);
        let Some(cluster) = &self.cluster else { return Ok(stopped_here) };
        let stopped_elsewhere =
            cluster.stop(key, |lease| !lease.ended && run_id.is_none_or(|id| lease.run_id == id)).await;
        if stopped_here { Ok(true) } else { stopped_elsewhere }
    }

    /// Erases the thread, once no run is left to bring it back. False if it is unknown or its id is too easy to guess.
    pub async fn delete(&self, key: &ThreadKey) -> Result<bool, Failure> {
        let Some(store) = self.store().filter(|_| is_private(key)) else { return Ok(false) };
        registry::stop_and_wait(&self.registry.runs_of(key)).await;
        if let Some(cluster) = &self.cluster {
            cluster.stop(key, |_| true).await?;
        }
        store.delete(key).await
    }

    /// The thread as its owner may read it back: empty if it is unknown or its id is too easy to guess.
    pub async fn view(&self, key: &ThreadKey) -> Result<ThreadView, Failure> {
        match self.store().filter(|_| is_private(key)) {
            Some(store) => Ok(store.load(key).await?.into()),
            None => Ok(ThreadView::default()),
        }
    }

    pub fn admission(&self) -> &Admission {
        &self.admission
    }

    pub fn store(&self) -> Option<&Arc<dyn Store>> {
        self.store.as_ref()
    }
}
