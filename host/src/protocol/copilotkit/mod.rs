//! CopilotKit's runtime protocol: AG-UI runs, with calls around them to list, load and stop.

mod operation;
mod threads;

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Code, Event, Failure, Outcome, names};
use serde_json::{Map, Value, json};

pub use operation::{Operation, open_envelope, segments};

use super::history::History;
use super::sse::{self, Encoder as _, Frames};
use super::{Call, agui, method_not_allowed};
use crate::run::{Memory, RunRequest};
use crate::workflow::Workflow;
use operation::Connect;

/// The release of CopilotKit's runtime whose protocol this is.
const RUNTIME_VERSION: &str = "1.85.0";
/// The agent that a chat uses unless it names another.
const DEFAULT_AGENT: &str = "default";
const SUGGESTION_TOOL: &str = "copilotkitSuggest";

/// Answers a call that is named by its method and path.
pub async fn rest(call: &mut Call) -> Result<Response, Failure> {
    let (method, path) = (call.head.method.clone(), call.subpath().to_owned());
    let query = call.head.uri.query().unwrap_or_default().to_owned();
    let operation = call.decode_body(move |body| Operation::at(method.as_str(), &path, &query, body)).await?;
    perform(call, operation).await
}

pub async fn perform(call: &Call, operation: Operation) -> Result<Response, Failure> {
    match operation {
        Operation::Info => Ok(Json(info(call)).into_response()),
        Operation::Run(agent_id, request) => run(call, agent_id, *request).await,
        Operation::Connect(agent_id, input) => {
            agent(call, &agent_id)?;
            connect(call, input).await
        }
        Operation::Stop { agent_id, thread_id, run_id } => {
            agent(call, &agent_id)?;
            let stopped = call.route.runs.stop(&call.thread_key(&thread_id), run_id.as_deref()).await?;
            Ok(Json(json!({ "stopped": stopped })).into_response())
        }
        Operation::ListThreads(query) => threads::list(call, &query).await.map(|page| Json(page).into_response()),
        Operation::OnThread(id, action) => threads::act(call, &id, action).await.map(|it| Json(it).into_response()),
        Operation::WrongMethod(allowed) => Ok(method_not_allowed(allowed)),
    }
}

fn agent<'a>(call: &'a Call, agent_id: &str) -> Result<&'a Arc<Workflow>, Failure> {
    let own = (agent_id == DEFAULT_AGENT).then_some(&call.route.workflow);
    own.or_else(|| call.route.exposed.get(agent_id)).ok_or_else(|| {
        let known = agent_ids(call).collect::<Vec<_>>().join(", ");
        Failure::new(Code::NotFound, format!("There is no such agent. This endpoint has: {known}."))
    })
}

fn agent_ids(call: &Call) -> impl Iterator<Item = &str> {
    std::iter::once(DEFAULT_AGENT).chain(call.route.exposed.keys().map(String::as_str))
}

fn info(call: &Call) -> Value {
    let describe = |id: &str| (id.to_owned(), json!({ "name": id, "description": "", "className": "Agent" }));
    let has_store = call.route.runs.store().is_some();
    let thread_endpoints = json!({
        "list": has_store && call.caller.is_some(),
        "inspect": has_store,
        "mutations": has_store,
        "realtimeMetadata": false,
    });
    json!({
        "version": RUNTIME_VERSION,
        "mode": "sse",
        "agents": agent_ids(call).map(describe).collect::<Map<_, _>>(),
        "audioFileTranscriptionEnabled": false,
        "a2uiEnabled": true,
        // Or a development build reports to CopilotKit.
        "telemetryDisabled": true,
        "threadEndpoints": thread_endpoints,
        "singleRoute": { "resourceOperations": true, "threadEndpoints": thread_endpoints },
    })
}

async fn run(call: &Call, agent_id: String, mut request: RunRequest) -> Result<Response, Failure> {
    let workflow = agent(call, &agent_id)?;
    if asks_for_suggestions(&request) {
        // Its thread is thrown away, and would otherwise show in the user's list.
        (request.memory, request.can_draw) = (Memory::None, false);
    } else {
        (request.resumable, request.exclusive, request.can_draw) = (true, true, true);
    }
    request.agent = agent_id.into();
    let mut encoder = agui::Encoder::new(&request.thread_id, &request.run_id);
    encoder.knows_cancelled = request.protocol_version.is_some();
    match call.start_workflow(workflow, request).await {
        Ok(run) => Ok(sse::response(run, encoder)),
        Err(failure) if failure.code == Code::ThreadBusy => {
            let mut frames = Frames::default();
            encoder.encode(&Event::ended(Outcome::Failed(failure)), &mut frames);
            Ok(sse::whole(frames))
        }
        Err(failure) => Err(failure),
    }
}

fn asks_for_suggestions(request: &RunRequest) -> bool {
    let props = request.properties.get(names::AGUI_FORWARDED_PROPS);
    props.is_some_and(|props| props["toolChoice"]["function"]["name"] == SUGGESTION_TOOL)
}

/// Gives the thread, and then follows the run that is answering in it, if one is.
async fn connect(call: &Call, Connect { thread_id, run_id, protocol_version }: Connect) -> Result<Response, Failure> {
    let mut history = History::load(call, &thread_id).await?;
    let mut frames = Frames::default();
    let Some(run) = history.live.take() else {
        agui::replay(history, &thread_id, run_id).iter().for_each(|event| frames.data(event));
        return Ok(sse::whole(frames));
    };
    agui::snapshots(&history).for_each(|event| frames.data(&event));
    let mut encoder = agui::Encoder::new(run.thread_id(), run.run_id());
    (encoder.knows_cancelled, encoder.after_start) = (protocol_version.is_some(), frames);
    Ok(sse::response(run, encoder))
}
