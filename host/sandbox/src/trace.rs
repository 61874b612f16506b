//! The sandbox's part in a trace. A run that is not traced has no span, and then none is made here.

use std::sync::OnceLock;

use helix_exchange::Failure;
use http::{HeaderName, HeaderValue};
use tracing::Span;
use tracing::field::Empty;

/// Spans with this target are exported and never logged. Their fields are the attributes.
pub const TARGET: &str = "trace";
pub const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// Set by whoever exports spans: gives the current one as a `traceparent`.
pub static CURRENT: OnceLock<fn() -> Option<HeaderValue>> = OnceLock::new();

/// The header that makes an outbound request part of the current trace, if there is one.
pub fn traceparent() -> Option<(HeaderName, HeaderValue)> {
    Some((TRACEPARENT, CURRENT.get()?()?))
}

pub fn is_traced() -> bool {
    CURRENT.get().is_some() && !Span::current().is_none()
}

/// For a span that has the field `error.type`. The message stays out, since it may quote a user.
pub fn record_failure(span: &Span, failure: &Failure) {
    span.record("error.type", tracing::field::display(failure.code));
}

pub(crate) fn guest_span(target: &str) -> Span {
    if !is_traced() {
        return Span::none();
    }
    let agent = target.strip_prefix("agent://");
    tracing::info_span!(
        target: TARGET,
        "guest",
        otel.name = agent.map_or_else(|| target.to_owned(), |agent| format!("invoke_agent {agent}")),
        gen_ai.operation.name = agent.map(|_| "invoke_agent"),
        gen_ai.agent.name = agent,
        helix.pipeline = target,
        "error.type" = Empty,
    )
}
