//! Running steps in a chain, where one's output is the next one's body.

use std::sync::Arc;

use futures::future::BoxFuture;
use helix_exchange::{Body, Chunk, Code, Exchange, Failure, OneLine, Sink, apply_patch, names};
use serde_json::{Value, json};
use tracing::Instrument;

use super::step_output::{StepOutput, Use, body_of};
use super::{Pipeline, QUEUED_CALLS, Target, Workflow};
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
    fn may_give_a_body(&self) -> bool {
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
    fn value(&self, exchange: &Exchange) -> Result<Value, Failure> {
        match self {
            Source::Literal(value) => Ok(value.clone()),
            Source::Expression(expression) => expression.evaluate(exchange),
        }
    }
}

pub struct Chain<'a> {
    exchange: Exchange,
    out: &'a mut dyn Sink,
    /// The last body that was collected, as its step gave it. It is the answer if no step streams one.
    collected: Vec<Chunk>,
    /// How many steps have given a body.
    bodies: usize,
    answered: bool,
    /// An interrupt or a front-end tool call has ended the chain.
    paused: bool,
    /// A pipeline whose output was to replace the body has failed, so the body is unscreened.
    unscreened: bool,
}

impl<'a> Chain<'a> {
    pub fn new(exchange: Exchange, out: &'a mut dyn Sink) -> Self {
        Chain { exchange, out, collected: Vec::new(), bodies: 0, answered: false, paused: false, unscreened: false }
    }

    pub async fn answer_with(&mut self, target: &Target) -> Result<(), Failure> {
        self.call(target, Use::Answer).await?;
        if !self.answered && !self.paused {
            if self.collected.is_empty() {
                self.collected.push(match &self.exchange.body {
                    Body::Json(value) => Chunk::Json(Box::new(value.clone())),
                    body => Chunk::Text(body.text().into_owned()),
                });
            }
            self.collected.drain(..).try_for_each(|chunk| self.out.push(chunk))?;
        }
        Ok(())
    }

    /// Boxed, since workflows call workflows.
    fn call<'b>(&'b mut self, target: &'b Target, usage: Use) -> BoxFuture<'b, Result<(), Failure>> {
        match target {
            Target::Pipeline(pipeline) => Box::pin(self.pipeline(pipeline, usage)),
            Target::Workflow(workflow) => match workflow.queue.as_ref().map(|queue| queue.join()).transpose() {
                Ok(None) => Box::pin(self.workflow(workflow, usage)),
                Ok(Some(place)) => Box::pin(place.work(self.workflow(workflow, usage))),
                Err(full) => Box::pin(async { Err(full) }),
            },
        }
    }

    async fn workflow(&mut self, workflow: &Workflow, usage: Use) -> Result<(), Failure> {
        match self.steps(&workflow.steps, usage).await {
            Err(failure) if !workflow.on_error.is_empty() => Box::pin(self.recover(workflow, failure, usage)).await,
            end => end,
        }
    }

    async fn recover(&mut self, workflow: &Workflow, failure: Failure, usage: Use) -> Result<(), Failure> {
        let error = json!({ "code": failure.code, "message": failure.message, "payload": self.exchange.body.text() });
        self.exchange.properties.insert(names::ERROR.into(), error);
        if std::mem::take(&mut self.unscreened) {
            // A fallback agent must not get what a failed guardrail was to take out.
            self.exchange.replace_body("on-error", Body::Text(failure.message.clone()));
        }
        let bodies = self.bodies;
        self.steps(&workflow.on_error, usage).await?;
        if self.bodies > bodies || self.paused { Ok(()) } else { Err(failure) }
    }

    async fn steps(&mut self, steps: &[Step], usage: Use) -> Result<(), Failure> {
        let answering = steps.iter().rposition(Step::may_give_a_body);
        for (index, step) in steps.iter().enumerate() {
            let usage = match usage {
                _ if Some(index) != answering => Use::Collect,
                Use::Answer if index + 1 < steps.len() => Use::AnswerAndKeep,
                usage => usage,
            };
            match step {
                Step::Call(target) => self.call(target, usage).await?,
                other => Box::pin(self.step(other, usage)).await?,
            }
            if self.paused {
                break;
            }
        }
        Ok(())
    }

    async fn step(&mut self, step: &Step, usage: Use) -> Result<(), Failure> {
        match step {
            Step::Call(target) => self.call(target, usage).await?,
            Step::Enqueue(workflow) => enqueue(workflow, self.exchange.clone())?,
            Step::Choice(branches) => {
                for (condition, steps) in branches {
                    if condition.as_ref().map_or(Ok(true), |condition| condition.is_true(&self.exchange))? {
                        return Box::pin(self.steps(steps, usage)).await;
                    }
                }
            }
            Step::Log { level, message, value } => {
                let value = value.as_ref().map(|value| value.evaluate(&self.exchange)).transpose()?;
                log(*level, message, value, &self.exchange.scope.run_id);
            }
            Step::Transform(transform) => {
                let chunk = transform.apply(&self.exchange)?;
                let mut output = StepOutput::new(self.out, usage, self.exchange.scope.clone());
                output.push(chunk)?;
                let body = output.finish().body;
                self.out.flush().await;
                self.take_body("transform", body, usage);
            }
            Step::SetHeader(name, source) => {
                let value = match source.value(&self.exchange)? {
                    Value::String(text) => text,
                    other => other.to_string(),
                };
                self.exchange.headers.insert(name.clone().into(), value);
            }
            Step::SetProperty(name, source) if name == names::SESSION_STATE => {
                self.update_session_state(|exchange| source.value(exchange)).await?;
            }
            Step::SetProperty(name, source) => {
                let value = source.value(&self.exchange)?;
                self.exchange.properties.insert(name.clone().into(), value);
            }
        }
        Ok(())
    }

    async fn pipeline(&mut self, pipeline: &Pipeline, usage: Use) -> Result<(), Failure> {
        let earlier = self.exchange.transcript.earlier_rewrite(pipeline.name());
        if let Some(earlier) = earlier.filter(|_| pipeline.is_agent && usage == Use::Collect) {
            // The run carries on from a later step's pause, and this agent has had its say.
            self.exchange.replace_body(pipeline.name(), Body::from_parts(earlier.parts.clone()));
            return Ok(());
        }
        let mut output = StepOutput::new(self.out, usage, self.exchange.scope.clone());
        let end = pipeline.run(self.exchange.clone(), &mut output).await;
        let kept = output.finish();
        self.unscreened = end.is_err() && usage == Use::Collect;
        end?;
        self.paused = kept.is_paused();
        if !kept.changes.is_empty() || usage != Use::Answer {
            Box::pin(self.apply_changes(kept.changes)).await?;
        }
        if self.paused {
            return kept.tool_use.into_iter().try_for_each(|chunk| self.out.push(chunk));
        }
        self.take_body(pipeline.name(), kept.body, usage);
        Ok(())
    }

    fn take_body(&mut self, step: &str, chunks: Vec<Chunk>, usage: Use) {
        let body = body_of(&chunks);
        if usage != Use::Collect {
            (self.answered, self.bodies) = (true, self.bodies + 1);
        }
        match (usage, body) {
            (Use::Collect, Some(body)) => {
                self.exchange.replace_body(step, body);
                (self.collected, self.bodies) = (chunks, self.bodies + 1);
            }
            (Use::AnswerAndKeep, body) => {
                self.exchange.body = body.unwrap_or(Body::Text(String::new()));
                self.exchange.properties.insert(names::RESPONSE_CONTENT.into(), self.exchange.body.text().into());
            }
            _ => {}
        }
    }

    /// Brings the exchange up to date with what a guest did, for the steps that follow.
    async fn apply_changes(&mut self, changes: Vec<Chunk>) -> Result<(), Failure> {
        let mut shared_state = None;
        let mut session_state = None;
        for change in changes {
            match change {
                Chunk::SetHeader(header) => _ = self.exchange.headers.insert(header.0.into(), header.1),
                Chunk::SetProperty(property) if property.0 == names::SESSION_STATE => session_state = Some(property.1),
                Chunk::SetProperty(property) => _ = self.exchange.properties.insert(property.0.into(), property.1),
                Chunk::State(state) => shared_state = Some(*state),
                Chunk::StatePatch(patch) => {
                    apply_patch(shared_state.get_or_insert_with(|| self.shared_state()), &patch)?
                }
                _ => {}
            }
        }
        if let Some(state) = shared_state {
            self.exchange.headers.insert(names::AGUI_STATE.into(), state.to_string());
        }
        // With nothing to write this still reads the state, which the guest may have changed itself.
        let given = session_state_of(&self.exchange);
        self.update_session_state(|exchange| {
            Ok(match &session_state {
                Some(written) => merge_change(session_state_of(exchange), &given, written),
                None => session_state_of(exchange),
            })
        })
        .await
    }

    fn shared_state(&self) -> Value {
        self.exchange.header(names::AGUI_STATE).and_then(|state| serde_json::from_str(state).ok()).unwrap_or(json!({}))
    }

    /// `next` sees the state as it is now, and runs again if another call changes it meanwhile.
    async fn update_session_state(
        &mut self,
        next: impl Fn(&Exchange) -> Result<Value, Failure> + Send + Sync,
    ) -> Result<(), Failure> {
        let (session, exchange) = (self.exchange.session.clone(), &mut self.exchange);
        let update = session.update(names::SESSION_STATE, |state| {
            exchange.properties.insert(names::SESSION_STATE.into(), state.take());
            *state = next(exchange)?;
            exchange.properties.insert(names::SESSION_STATE.into(), state.clone());
            Ok(())
        });
        update.await
    }
}

fn session_state_of(exchange: &Exchange) -> Value {
    exchange.properties.get(names::SESSION_STATE).cloned().unwrap_or_default()
}

/// Carries over to `current` the keys that a guest changed, so that other calls' keys survive.
fn merge_change(current: Value, given: &Value, written: &Value) -> Value {
    let (Value::Object(mut current), Some(written)) = (current, written.as_object()) else { return written.clone() };
    current.retain(|key, _| written.contains_key(key) || given.get(key).is_none());
    let changed = written.iter().filter(|(key, value)| given.get(key) != Some(value));
    current.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
    current.into()
}

/// Runs the workflow apart from the run, and drops its output.
pub fn enqueue(workflow: &Arc<Workflow>, mut exchange: Exchange) -> Result<(), Failure> {
    let Some(queue) = &workflow.queue else { return Err(Failure::internal()) };
    let (place, deadline, workflow) = (queue.join()?, queue.deadline, workflow.clone());
    exchange.in_conversation = false;
    let call = place.work(async move {
        let (scope, (mut nowhere, _)) = (exchange.scope.clone(), helix_exchange::pipe::pipe::<Chunk>(usize::MAX));
        let mut chain = Chain::new(exchange, &mut nowhere);
        let end = tokio::time::timeout(deadline, chain.workflow(&workflow, Use::Answer)).await;
        if let Err(failure) = end.unwrap_or_else(|_| Err(Failure::new(Code::Deadline, "It passed its deadline."))) {
            tracing::warn!(run = %scope.run_id, workflow = %workflow.id, "A queued call failed: {}", OneLine(&failure.message));
        }
    });
    QUEUED_CALLS.spawn(call.in_current_span());
    Ok(())
}

fn log(level: LogLevel, message: &str, value: Option<Value>, run: &str) {
    let line = value.map_or_else(|| message.to_owned(), |value| format!("{message} {value}"));
    let line = OneLine(&line);
    match level {
        LogLevel::Debug => tracing::debug!(target: "workflow", %run, "{line}"),
        LogLevel::Info => tracing::info!(target: "workflow", %run, "{line}"),
        LogLevel::Warn => tracing::warn!(target: "workflow", %run, "{line}"),
        LogLevel::Error => tracing::error!(target: "workflow", %run, "{line}"),
    }
}
