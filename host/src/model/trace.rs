//! A model call's span, by OpenTelemetry's conventions for generative AI.

use futures::future::BoxFuture;
use helix_exchange::{Failure, Turn};
use helix_sandbox::trace;
use http::HeaderMap;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::provider::Model;

type Call<'a> = BoxFuture<'a, Result<Turn, Failure>>;

/// One span covers the call's retries and fallbacks.
pub fn with_span(call: Call<'_>) -> Call<'_> {
    if !trace::is_traced() {
        return call;
    }
    let span = tracing::info_span!(
        target: trace::TARGET,
        "chat",
        otel.name = "chat",
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = Empty,
        gen_ai.request.model = Empty,
        gen_ai.request.max_tokens = Empty,
        gen_ai.request.temperature = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        server.address = Empty,
        server.port = Empty,
        "error.type" = Empty,
    );
    Box::pin(async move {
        let turn = call.instrument(span.clone()).await.inspect_err(|failure| trace::record_failure(&span, failure))?;
        span.record("gen_ai.usage.input_tokens", turn.input_tokens);
        span.record("gen_ai.usage.output_tokens", turn.output_tokens);
        Ok(turn)
    })
}

/// Names the model that is being tried, and makes the request part of the trace.
pub fn attempt(model: &Model, headers: &mut HeaderMap) {
    let Some((name, traceparent)) = trace::traceparent() else { return };
    headers.insert(name, traceparent);
    Span::current()
        .record("otel.name", format!("chat {}", model.name))
        .record("gen_ai.provider.name", &model.provider.id)
        .record("gen_ai.request.model", &model.name)
        .record("gen_ai.request.max_tokens", model.max_tokens)
        .record("gen_ai.request.temperature", model.temperature)
        .record("server.address", model.provider.url.host_str())
        .record("server.port", model.provider.url.port_or_known_default());
}
