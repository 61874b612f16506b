//! The task that takes one run from its thread, through its workflow, to its last event.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use helix_exchange::{
    Body, Caller, Code, Ending, Event, Exchange, Failure, Outcome, Role, RunScope, Transcript, names,
};
use parking_lot::Mutex;
use tracing::Instrument;

use super::admission::{Ticket, shutting_down};
use super::framer::{Answer, Framer};
use super::live::{LiveRun, Opening};
use super::thread::{self, Beginning, Turn};
use super::{RunRequest, RunSettings, Runs};
use crate::session::ThreadKey;
use crate::surface::Action;
use crate::telemetry::RunRecord;
use crate::workflow::Workflow;

pub struct Run {
    pub runs: Arc<Runs>,
    pub settings: Arc<RunSettings>,
    pub workflow: Arc<Workflow>,
    pub live: Arc<LiveRun>,
    pub key: ThreadKey,
    pub ticket: Ticket,
}

pub struct Start {
    pub caller: Option<Caller>,
    pub request: RunRequest,
    /// The thread's earlier runs that are still stopping.
    pub replaced: Vec<Arc<LiveRun>>,
}

/// However the task ends, a panic included, the readers get a last event and the thread is free.
impl Drop for Run {
    fn drop(&mut self) {
        if !self.live.has_ended() {
            self.live.append(&mut vec![Event::ended(Outcome::Failed(Failure::internal()))]);
        }
        self.runs.registry.leave(&self.key, &self.live);
    }
}

impl Run {
    /// An open stream holds this future, so what only beginning and ending need is boxed. It is no
    /// `async fn`, which would keep room for its arguments twice.
    pub fn drive(mut self, start: Box<Start>, mut record: RunRecord) -> impl Future<Output = ()> {
        let (live, settings) = (self.live.clone(), self.settings.clone());
        let framer = Framer::new(live.clone(), settings.limits.output.bytes(), &start.request);
        let mut framer = Arc::new(Mutex::new(framer));
        let Start { caller, request, .. } = &*start;
        record.note_request(caller.as_ref(), &request.messages, request.action.as_ref().map(Action::body));
        async move {
            let (limits, span) = (&settings.limits, record.span().clone());
            let mut begun = None;
            let work = Box::pin(async {
                let exchange = Box::pin(self.begin(start, &mut framer, &mut begun)).await?;
                self.workflow.run(exchange, &mut record.watch(&mut framer)).await
            });
            let end = tokio::select! {
                biased;
                end = AssertUnwindSafe(work.instrument(span)).catch_unwind() => {
                    Some(end.unwrap_or_else(|_| Err(Failure::internal())))
                }
                () = live.unwanted(limits.resume_grace) => None,
                () = tokio::time::sleep(limits.deadline) => {
                    let message = format!("The run took longer than its {:?} (`limits.deadline`).", limits.deadline);
                    Some(Err(Failure::new(Code::Deadline, message)))
                }
            };
            let end = end.or_else(|| self.runs.admission.has_cut_off().then(|| Err(shutting_down())));
            let ending = Box::pin(self.end(framer.lock().finish(end), begun, record));
            ending.await;
            if let Some(_place) = self.runs.admission.place_to_linger() {
                live.linger(limits.resume_grace).await;
            }
        }
    }

    /// Reads the thread and its files, and makes the exchange. `begun` is set as soon as there is a turn to store.
    async fn begin(
        &mut self,
        start: Box<Start>,
        framer: &mut Arc<Mutex<Framer>>,
        begun: &mut Option<(Turn, Arc<RunScope>)>,
    ) -> Result<Exchange, Failure> {
        let Start { caller, mut request, replaced } = *start;
        for earlier in replaced {
            earlier.ended().await;
        }
        let (turn, Beginning { transcript, session_state, refused_click }) =
            thread::begin(self.runs.store(), &self.key, &mut request, self.settings.sessions_configured).await?;
        let RunRequest { run_id, action, answers, state, mut headers, mut properties, can_draw, .. } = request;
        self.live.open_with(|| Opening { messages: transcript.clone(), state: state.clone() });

        headers.extend(action.iter().flat_map(|action| action.headers()).map(|(name, value)| (name.into(), value)));
        headers.extend(state.map(|state| (names::AGUI_STATE.into(), state.to_string())));
        properties.extend((!session_state.is_null()).then(|| (names::SESSION_STATE.into(), session_state)));
        properties.extend((!answers.is_empty()).then(|| (names::RESUME.into(), serde_json::json!(answers))));
        let surface_id = headers.get(names::A2UI_SURFACE_ID).map(String::as_str).filter(|id| !id.is_empty());
        framer.lock().follow(&transcript, surface_id, action.as_ref().and_then(|action| action.surface_id()));

        let limits = &self.settings.limits;
        let mut scope = RunScope::new(run_id, limits.calls, limits.tokens, limits.output.bytes());
        (scope.caller, scope.answers, scope.can_draw, scope.refused_click) = (caller, answers, can_draw, refused_click);
        *scope.reserved_slot.get_mut() = self.ticket.slot.take();
        let (scope, session) = (Arc::new(scope), turn.access.clone());
        *begun = Some((turn, scope.clone()));

        let transcript = self.settings.attachments.resolve(transcript, &*session, &scope, framer).await?;
        let prompt = transcript.iter().rfind(|message| message.role == Role::User);
        let body = match &action {
            Some(action) => Body::Json(action.body().clone()),
            None => Body::from_parts(prompt.map(|prompt| prompt.parts.clone()).unwrap_or_default()),
        };
        let transcript = Transcript::new(transcript);
        Ok(Exchange { body, headers, properties, transcript, session, scope, in_conversation: true })
    }

    /// Stores the turn, and only then tells the readers that the run has ended.
    async fn end(&mut self, answer: Answer, begun: Option<(Turn, Arc<RunScope>)>, mut record: RunRecord) {
        let Answer { outcome, messages, state } = answer;
        record.note_turn(begun.as_ref().map_or(&[], |(turn, _)| turn.added()), &messages);
        let mut ending = Ending { outcome, usage: Vec::new() };
        if let Some((turn, scope)) = begun {
            ending.usage = scope.usage();
            scope.reserved_slot.lock().take();
            if let Err(failure) = turn.commit(messages, scope.take_screening(), state.as_ref(), &ending.outcome).await {
                ending.outcome = Outcome::Failed(failure);
            }
        }
        record.end(&self.workflow.id, &self.live.run_id, &self.live.thread_id, &ending);
        // First, so that a client who sees the end can start its next run at once.
        self.ticket.give_back();
        self.live.append(&mut vec![Event::Ended(Box::new(ending))]);
    }
}
