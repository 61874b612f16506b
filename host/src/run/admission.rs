//! Whether there is room for another run.

use std::sync::Arc;

use helix_exchange::{Code, Failure};
use helix_sandbox::Sandbox;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::workflow::Workflow;

pub struct Admission {
    runs: Arc<Semaphore>,
    sandbox: Arc<Sandbox>,
}

/// Dropping it gives the run's room back.
pub struct Ticket {
    _run: OwnedSemaphorePermit,
    _shares: Vec<OwnedSemaphorePermit>,
    /// For the run's first guest.
    pub slot: Option<OwnedSemaphorePermit>,
}

impl Admission {
    pub fn new(max_runs: u32, sandbox: Arc<Sandbox>) -> Self {
        Admission { runs: Arc::new(Semaphore::new(max_runs as usize)), sandbox }
    }

    pub fn admit(&self, workflow: &Workflow) -> Result<Ticket, Failure> {
        let take = |permits: &Arc<Semaphore>, whose: &str| {
            let busy =
                |_| Failure::new(Code::Overloaded, format!("{whose} is at its limit of runs. Try again shortly."));
            permits.clone().try_acquire_owned().map_err(busy)
        };
        let pipelines = workflow.pipelines();
        let shares = pipelines.iter().filter_map(|pipeline| Some(take(pipeline.runs.as_ref()?, pipeline.name())));
        Ok(Ticket {
            _run: take(&self.runs, "The host")?,
            _shares: shares.collect::<Result<_, _>>()?,
            slot: (!pipelines.is_empty()).then(|| self.sandbox.capacity().admit()).transpose()?,
        })
    }
}
