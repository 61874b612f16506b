//! One `agui://` URL for every chat client: tells them apart by path and body.

use axum::response::Response;
use helix_exchange::Failure;
use http::{HeaderValue, Method, header};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Call, agui, aisdk, bad_json, copilotkit, method_not_allowed, not_found, sse, uploads};
use crate::run::RunRequest;

/// What was posted to the endpoint itself.
enum Posted {
    Agui(RunRequest),
    AiSdk(aisdk::Submission),
    CopilotKit(copilotkit::Operation),
}

/// The fields that tell the three apart. Reading them skips all else, and copies nothing.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Marks<'a> {
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    trigger: Option<IgnoredAny>,
    messages: Option<Vec<MessageMarks>>,
    /// An app that sends the AI SDK's last message alone puts it here.
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message object")]
struct MessageMarks {
    parts: Option<IgnoredAny>,
}

impl Posted {
    fn decode(body: &[u8]) -> Result<Posted, Failure> {
        let Marks { method, trigger, messages, message } = serde_json::from_slice(body).map_err(bad_json)?;
        let starts_with = |value: Option<&RawValue>, mark| value.is_some_and(|value| value.get().starts_with(mark));
        let is_ai_sdk = match &messages {
            None if starts_with(method, '"') => return copilotkit::open_envelope(body).map(Posted::CopilotKit),
            None => starts_with(message, '{'),
            Some(messages) => messages.iter().any(|message| message.parts.is_some()),
        };
        if is_ai_sdk || trigger.is_some() {
            return aisdk::decode(body).map(Posted::AiSdk);
        }
        agui::decode(body).map(Posted::Agui)
    }
}

pub async fn handle(call: &mut Call) -> Result<Response, Failure> {
    // All but plain AG-UI is boxed, so that its requests do not carry the others' futures.
    if !call.subpath().is_empty() {
        let mut response = Box::pin(below_endpoint(call)).await?;
        // These are one person's, and change with each turn.
        response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        return Ok(response);
    }
    if call.head.method != Method::POST {
        return Ok(method_not_allowed("POST, OPTIONS"));
    }
    match call.decode_body(Posted::decode).await? {
        Posted::Agui(mut request) => {
            request.resumable = call.route.endpoint.resumable;
            let run = call.start(request).await?;
            let encoder = agui::Encoder::new(run.thread_id(), run.run_id());
            Ok(sse::response(run, encoder))
        }
        Posted::AiSdk(submission) => Box::pin(aisdk::run(call, submission)).await,
        Posted::CopilotKit(operation) => Box::pin(copilotkit::perform(call, operation)).await,
    }
}

async fn below_endpoint(call: &mut Call) -> Result<Response, Failure> {
    let segments = copilotkit::segments(call.subpath())?;
    let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
    match (call.head.method.as_str(), &segments[..]) {
        ("POST", ["uploads"]) => uploads::upload(call).await,
        ("GET", [thread_id, "stream"]) => aisdk::resume(call, thread_id).await,
        ("GET", [thread_id, "messages"]) => aisdk::messages(call, thread_id).await,
        ("POST", [thread_id, "stop"]) => aisdk::stop(call, thread_id).await,
        ("GET", ["threads", thread_id, "files", reference]) => uploads::download(call, thread_id, reference).await,
        (_, ["info"] | ["agent" | "threads", ..]) => copilotkit::rest(call).await,
        (_, ["uploads"] | [_, "stop"]) => Ok(method_not_allowed("POST, OPTIONS")),
        (_, [_, "stream" | "messages"]) => Ok(method_not_allowed("GET, OPTIONS")),
        _ => Err(not_found()),
    }
}
