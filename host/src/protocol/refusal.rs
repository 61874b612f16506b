//! The reply to a request that starts no run.

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Code, Failure};
use http::{HeaderValue, StatusCode, header};
use serde_json::json;

/// `{error, message}`, which is the shape that CopilotKit shows.
pub fn refusal(failure: &Failure) -> Response {
    crate::telemetry::count_refusal(failure.code);
    let status = match failure.code {
        Code::BadRequest => StatusCode::BAD_REQUEST,
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Denied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        Code::ThreadBusy => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::ModelError => StatusCode::BAD_GATEWAY,
        Code::Overloaded | Code::Unavailable | Code::StoreError => StatusCode::SERVICE_UNAVAILABLE,
        Code::Deadline => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let mut response = (status, Json(json!({ "error": failure.code, "message": failure.message }))).into_response();
    let advice = match status {
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        _ => None,
    };
    response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub fn method_not_allowed(allowed: &'static str) -> Response {
    let mut response = refusal(&Failure::new(Code::MethodNotAllowed, format!("This path takes only {allowed}.")));
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(allowed));
    response
}

pub fn not_found() -> Failure {
    Failure::new(Code::NotFound, "Nothing is served at this path.")
}

/// Says where a request's JSON is broken, or is not what the protocol sends.
pub fn bad_json(error: serde_json::Error) -> Failure {
    let problem = if error.is_data() { "The request has the wrong shape" } else { "The request is not valid JSON" };
    let cause = error.to_string();
    // The cause may quote a whole value.
    Failure::bad_request(format!("{problem}: {}.", &cause[..cause.floor_char_boundary(300)]))
}
