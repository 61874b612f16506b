//! Which pages may call an endpoint.

use axum::response::{IntoResponse, Response};
use helix_exchange::{Code, Failure};
use http::{HeaderMap, HeaderValue, StatusCode, header};

use crate::settings::Endpoint;

const METHODS: HeaderValue = HeaderValue::from_static("GET, POST, PATCH, DELETE, OPTIONS");
const USUAL_HEADERS: HeaderValue =
    HeaderValue::from_static("Content-Type, Authorization, X-Helix-Session, Last-Event-ID");
const EXPOSED: HeaderValue = HeaderValue::from_static("Content-Type, X-Helix-Session, Retry-After");
/// The longest that Chromium keeps a preflight.
const MAX_AGE: HeaderValue = HeaderValue::from_static("7200");

/// The request's origin, if `corsOrigin` names it.
pub fn named_origin<'a>(endpoint: &Endpoint, request: &'a HeaderMap) -> Option<&'a HeaderValue> {
    request.get(header::ORIGIN).filter(|origin| endpoint.cors_origins.iter().any(|named| named == *origin))
}

pub fn preflight(request: &HeaderMap) -> Response {
    // Apps add headers of their own, for sign-in above all.
    let requested = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, METHODS),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, requested.unwrap_or(USUAL_HEADERS)),
        (header::ACCESS_CONTROL_MAX_AGE, MAX_AGE),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}

/// For every response, refusals too: a page cannot read a status that lacks these.
pub fn allow(endpoint: &Endpoint, named_origin: Option<HeaderValue>, response: &mut HeaderMap) {
    response.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, EXPOSED);
    let Some(first) = endpoint.cors_origins.first() else {
        response.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
        return;
    };
    // Any other page is told of an origin that is not its own, which its browser then explains.
    let origin = named_origin.or_else(|| first.parse().ok());
    response.extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    response.insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
    response.insert(header::VARY, HeaderValue::from_static("Origin"));
}

/// For a refusal that belongs to no endpoint.
pub fn for_anyone(mut response: Response) -> Response {
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    response
}

/// A plain-text POST or a GET needs no preflight, so CORS alone would let any page start a run.
pub fn check_site(endpoint: &Endpoint, request: &HeaderMap) -> Result<(), Failure> {
    let is_foreign = || request.get("sec-fetch-site").is_some_and(|site| site == "cross-site" || site == "same-site");
    if endpoint.cors_origins.is_empty() || !is_foreign() || named_origin(endpoint, request).is_some() {
        return Ok(());
    }
    Err(Failure::new(Code::Denied, "This page's origin is not among those in the endpoint's `corsOrigin`."))
}
