//! Running steps in a chain, where one's output is the next one's body.

use std::sync::Arc;

use futures::future::BoxFuture;
use helix_exchange::{Body, Chunk, Code, Exchange, Failure, OneLine, Sink, names};
use serde_json::{Value, json};
use tracing::Instrument;

use super::step_output::{StepOutput, Use, body_of};
use super::steps::{self, Step};
use super::{Pipeline, QUEUED_CALLS, Target, Workflow, changes};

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
    /// A step that may replace or refuse the body has yet to finish.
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
        let is_screen = self.unscreened;
        match self.steps(&workflow.steps, usage).await {
            Err(failure) if !workflow.on_error.is_empty() => {
                let error =
                    json!({ "code": failure.code, "message": failure.message, "payload": self.exchange.body.text() });
                self.exchange.properties.insert(names::ERROR.into(), error);
                if self.unscreened {
                    // A fallback agent must not get what a failed guardrail was to take out, and an
                    // error's message may quote it.
                    self.exchange
                        .replace_body("on-error", Body::Text(format!("The request failed: {}.", failure.code)));
                    if !is_screen {
                        self.set_unscreened(false);
                    }
                }
                Box::pin(self.recover(workflow, failure, usage)).await
            }
            end => end,
        }
    }

    async fn recover(&mut self, workflow: &Workflow, failure: Failure, usage: Use) -> Result<(), Failure> {
        let bodies = self.bodies;
        self.steps(&workflow.on_error, usage).await?;
        if self.bodies > bodies || self.paused { Ok(()) } else { Err(failure) }
    }

    async fn steps(&mut self, steps: &[Step], usage: Use) -> Result<(), Failure> {
        let answering = steps.iter().rposition(Step::may_give_a_body);
        let collected = if usage == Use::Collect { steps } else { &steps[..answering.unwrap_or(0)] };
        // Within a step that is itself collected, the outer list says when screening is over.
        let last_screen = collected.iter().rposition(Step::may_give_a_body).filter(|_| !self.unscreened);
        if last_screen.is_some() {
            self.set_unscreened(true);
        }
        for (index, step) in steps.iter().enumerate() {
            let usage = match usage {
                _ if Some(index) != answering => Use::Collect,
                Use::Answer if index + 1 < steps.len() => Use::AnswerAndKeep,
                usage => usage,
            };
            self.step(step, usage).await?;
            if last_screen == Some(index) && !self.paused {
                self.set_unscreened(false);
            }
            if self.paused {
                break;
            }
        }
        Ok(())
    }

    fn set_unscreened(&mut self, unscreened: bool) {
        self.unscreened = unscreened;
        if self.exchange.in_conversation {
            self.exchange.scope.record_screening(unscreened);
        }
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
                steps::log(*level, message, value, &self.exchange.scope.run_id);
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
                Box::pin(changes::update_session_state(&mut self.exchange, |exchange| source.value(exchange))).await?;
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
        end?;
        self.paused = kept.is_paused();
        if !kept.changes.is_empty() || usage != Use::Answer {
            Box::pin(changes::apply(&mut self.exchange, kept.changes)).await?;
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
