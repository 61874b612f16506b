//! Workflows, and the pipelines and agents that their steps call.

mod chain;
mod changes;
mod compile;
mod entry;
mod grants;
mod link;
mod pipeline;
mod queue;
mod step_output;
mod steps;

use std::sync::Arc;

use helix_exchange::{Exchange, Failure, Sink};

use chain::Chain;
pub use link::{Environment, Link, Served, link};
pub use pipeline::{GuestSlot, Pipeline};
pub use queue::QUEUED_CALLS;
use queue::Queue;
use steps::{Step, any_gives_a_body};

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
    fn new(id: &str, steps: Vec<Step>, on_error: Vec<Step>) -> Workflow {
        let (mut pipelines, mut certain_pipelines) = (Vec::new(), Vec::new());
        find_pipelines(&steps, false, &mut pipelines);
        if on_error.is_empty() {
            find_pipelines(&steps, true, &mut certain_pipelines);
        }
        Workflow {
            id: id.to_owned(),
            description: None,
            gives_a_body: any_gives_a_body(&steps) || any_gives_a_body(&on_error),
            steps,
            on_error,
            queue: None,
            pipelines,
            certain_pipelines,
        }
    }

    pub fn run(self: &Arc<Self>, exchange: Exchange, out: &mut dyn Sink) -> impl Future<Output = Result<(), Failure>> {
        Target::Workflow(self.clone()).run(exchange, out)
    }

    pub fn pipelines(&self) -> &[Arc<Pipeline>] {
        &self.pipelines
    }

    /// Fails if every run would, for want of a pipeline's code.
    pub fn check_ready(&self) -> Result<(), Failure> {
        self.certain_pipelines.iter().try_for_each(|pipeline| pipeline.guest().map(drop))
    }
}

fn find_pipelines(steps: &[Step], only_certain: bool, found: &mut Vec<Arc<Pipeline>>) {
    for step in steps {
        let called = match step {
            Step::Call(Target::Pipeline(pipeline)) => std::slice::from_ref(pipeline),
            Step::Call(Target::Workflow(workflow)) if only_certain => &workflow.certain_pipelines,
            Step::Call(Target::Workflow(workflow)) => &workflow.pipelines,
            Step::Choice(branches) if !only_certain => {
                branches.iter().for_each(|(_, steps)| find_pipelines(steps, only_certain, found));
                continue;
            }
            _ => continue,
        };
        for pipeline in called {
            if !found.iter().any(|known| Arc::ptr_eq(known, pipeline)) {
                found.push(pipeline.clone());
            }
        }
    }
}

/// What a step, a tool or a guest can call. Cycles are refused at load, so each holds its own.
#[derive(Clone)]
enum Target {
    Pipeline(Arc<Pipeline>),
    Workflow(Arc<Workflow>),
}

impl Target {
    fn run(self, exchange: Exchange, out: &mut dyn Sink) -> impl Future<Output = Result<(), Failure>> {
        let mut chain = Chain::new(exchange, out);
        async move { chain.answer_with(&self).await }
    }
}
