//! Workflows, and the pipelines and agents that their steps call.

mod compile;
mod grants;
mod link;
mod pipeline;
mod queue;
mod step_output;
mod steps;

use std::sync::Arc;

use helix_exchange::{Exchange, Failure, Sink};

pub use link::{Environment, Link, Served, link};
pub use pipeline::{GuestSlot, Pipeline};
pub use queue::QUEUED_CALLS;
use queue::Queue;
use steps::{Chain, Step};

pub struct Workflow {
    pub id: String,
    pub description: Option<String>,
    steps: Vec<Step>,
    on_error: Vec<Step>,
    queue: Option<Queue>,
    gives_a_body: bool,
    /// The pipelines that its steps can lead to.
    pipelines: Vec<Arc<Pipeline>>,
    /// Those of them that every run meets.
    certain_pipelines: Vec<Arc<Pipeline>>,
}

impl Workflow {
    pub async fn run(self: &Arc<Self>, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        Target::Workflow(self.clone()).run(exchange, out).await
    }

    pub fn pipelines(&self) -> &[Arc<Pipeline>] {
        &self.pipelines
    }

    /// Fails if every run would, for want of a pipeline's code.
    pub fn check_ready(&self) -> Result<(), Failure> {
        self.certain_pipelines.iter().try_for_each(|pipeline| pipeline.guest().map(drop))
    }
}

/// What a step, a tool or a guest can call. Cycles are refused at load, so each holds its own.
#[derive(Clone)]
enum Target {
    Pipeline(Arc<Pipeline>),
    Workflow(Arc<Workflow>),
}

impl Target {
    async fn run(&self, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        Chain::new(exchange, out).answer_with(self).await
    }
}
