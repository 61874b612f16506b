//! The Vercel AI SDK: UI messages in, a UI message stream out.
//!
//! One UI message holds a whole answer, which the store keeps as several messages. So each part
//! carries its stored message's id in its provider metadata, which the client sends back.

mod encode;
mod input;
mod parts;
mod ui_messages;

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Failure, Role};
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

pub use input::{Submission, decode};

use super::history::History;
use super::{Call, sse};
use crate::run::Subscription;
use encode::Encoder;
use ui_messages::UiMessage;

pub async fn run(call: &Call, Submission { mut request, reply }: Submission) -> Result<Response, Failure> {
    request.resumable = call.route.endpoint.resumable;
    Ok(stream(call.start(request).await?, Encoder::new(reply)))
}

/// Gives the answer that is being written, from its start.
pub async fn resume(call: &Call, thread_id: &str) -> Result<Response, Failure> {
    let Some(run) = call.route.runs.rejoin(&call.thread_key(thread_id), None).await? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    let encoder = Encoder::rejoining(&run.opening().await.messages, run.run_id());
    Ok(stream(run, encoder))
}

#[derive(Serialize)]
struct Thread<'a> {
    state: Option<Value>,
    running: bool,
    messages: Vec<UiMessage<'a>>,
}

/// The thread as UI messages, without an answer that `resume` would give.
pub async fn messages(call: &Call, thread_id: &str) -> Result<Response, Failure> {
    let History { mut messages, interrupts, state, live } = History::load(call, thread_id).await?;
    if live.is_some() {
        messages.truncate(messages.iter().rposition(|message| message.role == Role::User).map_or(0, |last| last + 1));
    }
    let thread = Thread { state, running: live.is_some(), messages: ui_messages::of(&messages, &interrupts) };
    Ok(Json(thread).into_response())
}

pub async fn stop(call: &Call, thread_id: &str) -> Result<Response, Failure> {
    let stopped = call.route.runs.stop(&call.thread_key(thread_id), None).await?;
    Ok(Json(json!({ "stopped": stopped })).into_response())
}

fn stream(run: Subscription, encoder: Encoder) -> Response {
    let mut response = sse::response(run, encoder);
    response.headers_mut().insert("x-vercel-ai-ui-message-stream", HeaderValue::from_static("v1"));
    response
}
