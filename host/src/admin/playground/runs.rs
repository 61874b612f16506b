//! Runs for the playground: AG-UI, with the run's log lines among the events.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use bytes::Bytes;
use helix_exchange::{Caller, Code, Event, Failure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::Service;
use crate::protocol::sse::{self, Encoder, Frames};
use crate::protocol::{agui, refusal};
use crate::run::thread_key;
use crate::telemetry::RunLog;

/// A 20 MB file as base64, which is what chat front ends let people pick.
const MAX_BODY_BYTES: usize = 28 << 20;

pub fn routes() -> Router<Arc<Service>> {
    Router::new()
        .route("/playground/api/workflows", get(workflows))
        .route("/playground/api/run", post(run).layer(DefaultBodyLimit::max(MAX_BODY_BYTES)))
        .route("/playground/api/stop", post(stop))
}

/// The admin token stands in for any route's `auth:`. Its threads are apart from every user's.
fn caller() -> Caller {
    Caller { owner: "playground".into(), subject: "playground".into(), claims: Default::default(), token: None }
}

async fn workflows(State(service): State<Arc<Service>>) -> Json<Value> {
    let loaded = service.loaded();
    let mut listed = std::collections::HashSet::new();
    let served = loaded.routes.iter().map(|route| &route.workflow.id).filter(|id| listed.insert(*id));
    Json(json!({ "Workflows": served.collect::<Vec<_>>(), "Targets": loaded.targets.keys().collect::<Vec<_>>() }))
}

#[derive(Deserialize)]
struct Chosen {
    workflow: String,
}

async fn run(State(service): State<Arc<Service>>, Query(chosen): Query<Chosen>, body: Bytes) -> Response {
    let start = async {
        let loaded = service.loaded();
        let workflow = loaded.workflow(&chosen.workflow);
        let workflow =
            workflow.ok_or_else(|| Failure::new(Code::NotFound, "That workflow is gone. Reload the page."))?;
        let mut request = agui::decode(&body)?;
        request.can_draw = true;
        let log = RunLog::of(&request.run_id);
        let run = service.host.runs.start(&loaded.settings, workflow, Some(caller()), request).await?;
        let encoder = WithLog { events: agui::Encoder::new(run.thread_id(), run.run_id()), log };
        Ok(sse::response(run, encoder))
    };
    start.await.unwrap_or_else(|failure: Failure| refusal(&failure))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    thread_id: String,
}

async fn stop(State(service): State<Arc<Service>>, body: Bytes) -> Response {
    let stop = async {
        let Thread { thread_id } = serde_json::from_slice(&body).map_err(crate::protocol::bad_json)?;
        service.host.runs.stop(&thread_key(Some(&caller()), &thread_id), None).await
    };
    stop.await.map_or_else(|failure| refusal(&failure), |stopped| Json(json!({ "stopped": stopped })).into_response())
}

struct WithLog {
    events: agui::Encoder,
    log: RunLog,
}

impl Encoder for WithLog {
    fn encode(&mut self, event: &Event, frames: &mut Frames) {
        if *event != Event::Started {
            for line in self.log.take() {
                self.events.encode(&Event::Custom(Box::new(("helix.log".into(), line))), frames);
            }
        }
        self.events.encode(event, frames);
    }
}
