//! Whether there is room for another run.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use helix_exchange::{Code, Failure};
use helix_sandbox::{Sandbox, within_share};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::client::{Client, Tabs};
use crate::settings::HostLimits;
use crate::telemetry;
use crate::workflow::Workflow;

/// Ended runs that are kept for a reader who may come back. Past this, the reader finds the stored thread.
const MAX_LINGERING: usize = 4096;

/// How much one host takes on.
#[derive(Clone, Copy)]
pub struct Room {
    pub runs: usize,
    /// Bytes, for the large requests that runs hold.
    pub request_memory: usize,
}

/// How a request came.
#[derive(Default)]
pub struct Arrival<'a> {
    pub address: Option<IpAddr>,
    pub traceparent: Option<&'a str>,
    /// From [`Admission::memory_for`].
    pub memory: Option<Arc<OwnedSemaphorePermit>>,
}

pub struct Admission {
    pub room: Room,
    pub sandbox: Arc<Sandbox>,
    ledger: Arc<Mutex<Ledger>>,
    request_memory: Arc<Semaphore>,
    lingering: Semaphore,
    is_closed: AtomicBool,
    has_cut_off: AtomicBool,
}

#[derive(Default)]
struct Ledger {
    runs: usize,
    /// By name, so that the counts outlast a reload.
    pipelines: HashMap<String, usize>,
    clients: Tabs,
}

/// Dropping it gives the run's room back.
pub struct Ticket {
    pub client: Option<Client>,
    /// For the run's first guest.
    pub slot: Option<OwnedSemaphorePermit>,
    shares: Vec<OwnedSemaphorePermit>,
    memory: Option<Arc<OwnedSemaphorePermit>>,
    entry: Option<(Arc<Mutex<Ledger>>, Arc<Workflow>)>,
}

pub fn shutting_down() -> Failure {
    Failure::new(Code::Unavailable, "The host is shutting down. Try again.")
}

fn busy(whose: &str) -> Failure {
    Failure::new(Code::Overloaded, format!("{whose} is at its limit of runs. Try again shortly."))
}

impl Admission {
    pub(super) fn new(room: Room, sandbox: Arc<Sandbox>) -> Self {
        Admission {
            room,
            sandbox,
            ledger: Arc::default(),
            request_memory: Arc::new(Semaphore::new(room.request_memory)),
            lingering: Semaphore::new(MAX_LINGERING),
            is_closed: AtomicBool::new(false),
            has_cut_off: AtomicBool::new(false),
        }
    }

    /// Waits for room to decode a large request. One that weighs more than there is takes all of it.
    pub async fn memory_for(
        &self,
        bytes: usize,
        patience: Duration,
    ) -> Result<Option<Arc<OwnedSemaphorePermit>>, Failure> {
        if bytes == 0 {
            return Ok(None);
        }
        let bytes = u32::try_from(bytes.min(self.room.request_memory)).unwrap_or(u32::MAX);
        match tokio::time::timeout(patience, self.request_memory.clone().acquire_many_owned(bytes)).await {
            Ok(Ok(memory)) => Ok(Some(Arc::new(memory))),
            _ => Err(Failure::new(Code::Overloaded, "The host has no room for so large a request. Try again shortly.")),
        }
    }

    pub(super) fn admit(
        &self,
        workflow: &Arc<Workflow>,
        client: Option<Client>,
        limits: &HostLimits,
        memory: Option<Arc<OwnedSemaphorePermit>>,
    ) -> Result<Ticket, Failure> {
        if telemetry::audit_is_stuck() {
            return Err(Failure::new(Code::Unavailable, "The host cannot write its audit log. Try again later."));
        }
        let (pipelines, now) = (workflow.pipelines(), Instant::now());
        let names = || pipelines.iter().map(|pipeline| pipeline.name());
        let mut ledger = self.ledger.lock();
        if self.is_closed() {
            return Err(shutting_down());
        }
        client.iter().try_for_each(|client| ledger.clients.check(client, limits, now))?;
        let free = self.room.runs - ledger.runs;
        if !within_share(client.as_ref().map_or(0, |client| ledger.clients.runs_of(client)), free) {
            return Err(busy("The host"));
        }
        if let Some(name) =
            names().find(|name| !within_share(ledger.pipelines.get(*name).map_or(0, |runs| *runs), free))
        {
            return Err(busy(name));
        }
        let shares = pipelines
            .iter()
            .filter_map(|pipeline| Some(pipeline.runs.clone()?.try_acquire_owned().map_err(|_| busy(pipeline.name()))));
        let shares = shares.collect::<Result<_, _>>()?;
        let slot = (!pipelines.is_empty()).then(|| self.sandbox.capacity().admit(names())).transpose()?;

        ledger.runs += 1;
        client.iter().for_each(|client| ledger.clients.add(client.clone(), limits, now));
        for name in names() {
            match ledger.pipelines.get_mut(name) {
                Some(runs) => *runs += 1,
                None => _ = ledger.pipelines.insert(name.to_owned(), 1),
            }
        }
        Ok(Ticket { client, slot, shares, memory, entry: Some((self.ledger.clone(), workflow.clone())) })
    }

    pub(super) fn place_to_linger(&self) -> Option<SemaphorePermit<'_>> {
        self.lingering.try_acquire().ok()
    }

    pub fn runs(&self) -> usize {
        self.ledger.lock().runs
    }

    pub fn request_memory_in_use(&self) -> usize {
        self.room.request_memory - self.request_memory.available_permits()
    }

    /// Refuses every run from now on.
    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    /// From now on, a run that is stopped was stopped by the host and not by its user.
    pub(super) fn cut_off(&self) {
        self.has_cut_off.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_cut_off(&self) -> bool {
        self.has_cut_off.load(Ordering::Relaxed)
    }
}

impl Ticket {
    pub fn give_back(&mut self) {
        let Some((ledger, workflow)) = self.entry.take() else { return };
        (self.slot, self.memory, self.shares) = (None, None, Vec::new());
        let mut ledger = ledger.lock();
        ledger.runs -= 1;
        self.client.iter().for_each(|client| ledger.clients.remove(client));
        for pipeline in workflow.pipelines() {
            if let Some(runs) = ledger.pipelines.get_mut(pipeline.name()) {
                *runs -= 1;
            }
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.give_back();
    }
}
