//! One `agui://` URL for every chat client: tells them apart by path and body.

use axum::response::Response;
use helix_exchange::Failure;
use http::Method;

use super::{Call, agui, method_not_allowed, not_found, sse};

pub async fn handle(mut call: Call) -> Result<Response, Failure> {
    match (&call.head.method, call.subpath()) {
        (&Method::POST, "") => {
            let mut request = call.decode_body(agui::decode).await?;
            request.resumable = call.route.endpoint.resumable;
            let run = call.start(request).await?;
            let encoder = agui::Encoder::new(run.thread_id(), run.run_id());
            Ok(sse::response(run, encoder))
        }
        (_, "") => Ok(method_not_allowed("POST, OPTIONS")),
        _ => Err(not_found()),
    }
}
