//! A tool call's span, by OpenTelemetry's conventions for generative AI.

use helix_exchange::ToolCall;
use helix_sandbox::trace;
use tracing::Span;

pub fn span(call: &ToolCall) -> Span {
    if !trace::is_traced() {
        return Span::none();
    }
    tracing::info_span!(
        target: trace::TARGET,
        "tool",
        otel.name = format!("execute_tool {}", call.name),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.name,
        gen_ai.tool.call.id = call.id,
        "error.type" = tracing::field::Empty,
    )
}
