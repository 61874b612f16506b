//! The kinds of step.

use std::sync::Arc;

use helix_exchange::{Exchange, Failure, OneLine};
use serde_json::Value;

use super::{Target, Workflow};
use crate::config::LogLevel;
use crate::expression::{Expression, Transform};

pub enum Step {
    Call(Target),
    /// Queues a `seda://` workflow and goes on without its reply.
    Enqueue(Arc<Workflow>),
    /// The last branch may have no condition.
    Choice(Vec<(Option<Expression>, Vec<Step>)>),
    Log {
        level: LogLevel,
        message: String,
        value: Option<Expression>,
    },
    Transform(Transform),
    SetHeader(String, Source),
    SetProperty(String, Source),
}

pub enum Source {
    Literal(Value),
    Expression(Expression),
}

impl Step {
    pub fn may_give_a_body(&self) -> bool {
        match self {
            Step::Call(Target::Pipeline(_)) | Step::Transform(_) => true,
            Step::Call(Target::Workflow(workflow)) => workflow.gives_a_body,
            Step::Choice(branches) => branches.iter().any(|(_, steps)| any_gives_a_body(steps)),
            Step::Enqueue(_) | Step::Log { .. } | Step::SetHeader(..) | Step::SetProperty(..) => false,
        }
    }
}

pub fn any_gives_a_body(steps: &[Step]) -> bool {
    steps.iter().any(Step::may_give_a_body)
}

impl Source {
    pub fn value(&self, exchange: &Exchange) -> Result<Value, Failure> {
        match self {
            Source::Literal(value) => Ok(value.clone()),
            Source::Expression(expression) => expression.evaluate(exchange),
        }
    }
}

pub fn log(level: LogLevel, message: &str, value: Option<Value>, run: &str) {
    let line = value.map_or_else(|| message.to_owned(), |value| format!("{message} {value}"));
    let line = OneLine(&line);
    match level {
        LogLevel::Debug => tracing::debug!(target: "workflow", %run, "{line}"),
        LogLevel::Info => tracing::info!(target: "workflow", %run, "{line}"),
        LogLevel::Warn => tracing::warn!(target: "workflow", %run, "{line}"),
        LogLevel::Error => tracing::error!(target: "workflow", %run, "{line}"),
    }
}
