//! `a2ui://`: a GET streams surfaces, and a POST takes a click on one.

mod dialect;
mod encoder;
mod notices;
mod prose;
mod reply;
mod request;
mod roots;
mod screen;
mod stream;

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Failure, Message, OneLine, Role, names};
use http::{HeaderValue, Method, StatusCode};
use serde_json::{Value, json};

use super::{Call, bad_json, method_not_allowed, not_found, sse};
use crate::surface::Action;
use reply::Form;
use request::{Parameters, SESSION_HEADER};
use stream::{Position, Stream};

pub async fn handle(call: &mut Call) -> Result<Response, Failure> {
    if !call.subpath().is_empty() {
        return Err(not_found());
    }
    let parameters = Parameters::of(call)?;
    let session = HeaderValue::from_str(&parameters.session)
        .map_err(|_| Failure::bad_request("A session id may have no control characters."))?;
    let mut response = match call.head.method {
        Method::GET if call.head.headers.contains_key("last-event-id") => rejoin(call, parameters).await?,
        Method::GET => ask(call, parameters).await?,
        Method::POST => click(call, parameters).await?,
        _ => return Ok(method_not_allowed("GET, POST, OPTIONS")),
    };
    response.headers_mut().insert(SESSION_HEADER, session);
    Ok(response)
}

async fn ask(call: &Call, mut parameters: Parameters) -> Result<Response, Failure> {
    let message = parameters.message.take();
    let message = message.ok_or_else(|| Failure::bad_request("Give the user's prompt as `?message=`."))?;
    let mut request = parameters.run_request();
    request.messages.push(Message::of_text("", Role::User, message));
    request.resumable = call.route.endpoint.resumable && parameters.has_session;
    let position = request.resumable.then(Position::of_new_run);
    if let Some(position) = &position {
        request.run_id.clone_from(&position.run_id);
    }
    let encoder = parameters.encoder(call, &request.run_id)?;
    Ok(sse::response(call.start(request).await?, Stream::new(encoder, position)))
}

/// `EventSource` asks again whenever a stream ends, and only a 204 stops it. It never starts a run.
async fn rejoin(call: &Call, parameters: Parameters) -> Result<Response, Failure> {
    let position = call.head.headers.get("last-event-id").and_then(|id| Position::parse(id.to_str().ok()?));
    if let Some(position) = position
        && let Some(run) = call.route.runs.rejoin(&call.thread_key(&parameters.session), Some(&position.run_id)).await?
    {
        let encoder = parameters.encoder(call, run.run_id())?;
        return Ok(sse::response(run, Stream::new(encoder, Some(position))));
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

async fn click(call: &mut Call, mut parameters: Parameters) -> Result<Response, Failure> {
    let body: Value = call.decode_body(|body| serde_json::from_slice(body).map_err(bad_json)).await?;
    if let Some(error) = body.get("error").filter(|error| error.is_object()) {
        tracing::warn!("An A2UI renderer reported an error: {}", OneLine(&format!("{:.500}", error.to_string())));
        return Ok(Json(json!([])).into_response());
    }
    let action = Action::parse(body)?;
    parameters.take_from(&action)?;
    let mut request = parameters.run_request();
    let mut form = Form::accepted(&call.head.headers);
    match notices::answers(action.click()) {
        Some(answers) => {
            request.answers = answers;
            // The host drew the question, so it also draws what replaces it.
            form = form.max(Form::Messages);
        }
        None => request.action = Some(action),
    }
    if form != Form::Stream {
        request.headers.remove(names::STREAM);
    }
    let encoder = parameters.encoder(call, &request.run_id)?;
    form.respond(call.start(request).await?, encoder).await
}
