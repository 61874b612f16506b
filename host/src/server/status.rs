//! What orchestrators and monitors ask of the host: probes, metrics and a clean stop.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};

use super::{DESCRIPTORS, connections};
use crate::run::{Runs, holds_within};
use crate::telemetry;
use crate::workflow::QUEUED_CALLS;

/// For the last events to reach clients that are reading.
const FLUSH_TIME: Duration = Duration::from_secs(1);

/// Answers `/healthz` and `/readyz`. A host that is only busy is ready: were it not, overload would
/// take every host out of service together.
pub async fn probe(path: &str, runs: &Runs) -> Option<Response> {
    let problem = match (path, runs.store()) {
        ("/readyz", _) if runs.admission().is_closed() => Some("draining\n"),
        ("/readyz", _) if telemetry::audit_is_stuck() => Some("the audit log cannot be written\n"),
        ("/readyz", Some(store)) => store.ping().await.err().map(|_| "the session store does not answer\n"),
        ("/readyz" | "/healthz", _) => None,
        _ => return None,
    };
    let status = if problem.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    Some((status, [(header::CACHE_CONTROL, "no-store")], problem.unwrap_or("ok\n")).into_response())
}

pub fn metrics(runs: &Runs) -> Response {
    let admission = runs.admission();
    let capacity = admission.sandbox.capacity();
    let levels = [
        ("runs_active", "Runs under way", admission.runs()),
        ("runs_limit", "Runs that may be under way", admission.room.runs),
        ("queued_calls", "Queued calls that no run waits for", QUEUED_CALLS.len()),
        ("slots_active", "Sandbox slots in use", capacity.slots_in_use()),
        ("slots_limit", "Sandbox slots", capacity.slots()),
        ("guest_memory_bytes", "Memory charged to live guests", capacity.memory_in_use()),
        ("guest_memory_limit_bytes", "Memory for all guests", capacity.memory()),
        ("request_memory_bytes", "Memory charged to large requests", admission.request_memory_in_use()),
        ("request_memory_limit_bytes", "Memory for large requests", admission.room.request_memory),
        ("connections_active", "Open client connections", connections::open()),
        ("connections_limit", "Client connections that may be open", DESCRIPTORS.connections as usize),
    ];
    let text = telemetry::metrics_text(&levels, admission.sandbox.cpu_spent());
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response()
}

/// Returns when the process may exit. Listeners stay open meanwhile, to fail readiness and take Stop calls.
pub async fn drain(runs: &Runs, grace: Duration) {
    runs.drain(grace).await;
    tokio::join!(holds_within(FLUSH_TIME, || !connections::any_in_use()), telemetry::flush(FLUSH_TIME));
}
