//! All that operators are told of one run: its metrics, its span, and its lines in the log.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use helix_exchange::{Caller, Chunk, Ending, Failure, Message, OneLine, Outcome, Role, SharedSink, Sink, names};
use helix_sandbox::trace;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tracing::Span;
use tracing::field::Empty;

use super::export::EXPORTER;
use super::metrics::METRICS;
use super::spans::SpanContext;

pub const AUDIT_TARGET: &str = "audit";
pub static AUDIT: AtomicBool = AtomicBool::new(false);

pub struct RunRecord {
    began: Instant,
    first_output: Option<Duration>,
    span: Span,
    audit: Option<Box<Audit>>,
}

struct Audit {
    caller: Option<String>,
    prompt: String,
    answer: String,
}

impl RunRecord {
    pub fn begin(workflow: &str, run_id: &str, thread_id: &str, traceparent: Option<&str>) -> RunRecord {
        let is_traced = EXPORTER.get().is_some_and(|exporter| match traceparent.and_then(SpanContext::parse) {
            Some(parent) => parent.is_sampled,
            None => fastrand::f64() < exporter.destination.sample,
        });
        let span = is_traced.then(|| {
            tracing::info_span!(
                target: trace::TARGET,
                parent: None,
                "run",
                otel.name = format!("invoke_workflow {workflow}"),
                otel.kind = "server",
                otel.parent = traceparent,
                gen_ai.operation.name = "invoke_workflow",
                gen_ai.workflow.name = workflow,
                // A digest, since the id itself may be all that it takes to read the thread.
                gen_ai.conversation.id = hex::encode(&Sha256::digest(thread_id)[..16]),
                helix.run.id = run_id,
                helix.run.outcome = Empty,
                helix.run.time_to_first_token = Empty,
                "error.type" = Empty,
            )
        });
        RunRecord { began: Instant::now(), first_output: None, span: span.unwrap_or_else(Span::none), audit: None }
    }

    pub fn span(&self) -> &Span {
        &self.span
    }

    pub fn note_request(&mut self, caller: Option<&Caller>, messages: &[Message], click: Option<&Value>) {
        self.audit = AUDIT.load(Ordering::Relaxed).then(|| {
            let prompt = messages.iter().rfind(|message| message.role == Role::User);
            let said = || prompt.map(|message| message.text().into_owned()).unwrap_or_default();
            let caller = caller.map(|caller| caller.owner.clone());
            Box::new(Audit { caller, prompt: click.map_or_else(said, Value::to_string), answer: String::new() })
        });
    }

    /// Passes output on to `out`, and notes when the first of it came.
    pub fn watch<'a>(&'a mut self, out: &'a mut impl Sink) -> impl Sink + 'a {
        Watched { record: self, out }
    }

    /// `added` is all that the request brought to its thread, so that no message can hide behind another.
    pub fn note_turn(&mut self, added: &[Arc<Message>], answer: &[Message]) {
        let Some(audit) = &mut self.audit else { return };
        if !added.is_empty() {
            audit.prompt = text_of(added.iter().map(Arc::as_ref));
        }
        audit.answer = text_of(answer.iter().filter(|message| message.role == Role::Assistant));
    }

    pub fn end(self, workflow: &str, run: &str, thread: &str, ending: &Ending) {
        let (outcome, failure) = match &ending.outcome {
            Outcome::Success(_) => ("success", None),
            Outcome::Interrupted(_) => ("interrupted", None),
            Outcome::Cancelled => ("cancelled", None),
            Outcome::Failed(failure) => ("failed", Some(failure)),
        };
        let took = self.began.elapsed();
        METRICS.count_run(workflow, outcome, failure.map(|failure| failure.code), took, self.first_output);
        ending.usage.iter().for_each(|usage| METRICS.count_tokens(usage));
        self.span.record("helix.run.outcome", outcome);
        self.span.record("helix.run.time_to_first_token", self.first_output.map(|time| time.as_secs_f64()));
        match failure {
            Some(failure @ Failure { code, message }) => {
                trace::record_failure(&self.span, failure);
                tracing::warn!(%run, %workflow, %code, "The run failed: {}", OneLine(message));
            }
            None => tracing::debug!(%run, %workflow, outcome, ?took, "The run ended"),
        }
        if let Some(Audit { caller, prompt, answer }) = self.audit.as_deref() {
            let (caller, prompt, answer) = (caller.as_deref(), prompt.as_str(), answer.as_str());
            tracing::info!(
                target: AUDIT_TARGET,
                run, workflow, thread, caller, outcome, helix.request.content = prompt, { names::RESPONSE_CONTENT } = answer,
                "Audit",
            );
        }
    }
}

fn text_of<'a>(messages: impl Iterator<Item = &'a Message>) -> String {
    messages.map(Message::text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

struct Watched<'a, S> {
    record: &'a mut RunRecord,
    out: &'a mut S,
}

impl<S: Sink> Sink for Watched<'_, S> {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        if self.record.first_output.is_none() && !matches!(chunk, Chunk::StepStarted(_) | Chunk::StepFinished(_)) {
            self.record.first_output = Some(self.record.began.elapsed());
        }
        self.out.push(chunk)
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.out.poll_flush(context)
    }

    fn shortcut(&self) -> Option<SharedSink> {
        self.record.first_output.and(self.out.shortcut())
    }
}
