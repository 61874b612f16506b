//! Where servers that speak this API disagree, and learning it from their refusals.

use http::StatusCode;

/// Nothing is assumed that a server could ignore in silence. What it refuses aloud is changed, and
/// remembered for its later calls.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Dialect {
    /// Ollama ignores `max_completion_tokens`, and OpenAI's reasoning models refuse `max_tokens`.
    pub new_limit_name: bool,
    /// Azure has refused long descriptions of tools, which MCP servers often have.
    pub short_descriptions: bool,
}

impl Dialect {
    /// What a refusal of a request in this dialect asks for, if that is something else.
    pub fn corrected(self, status: StatusCode, body: &str) -> Option<Dialect> {
        let corrected = Dialect {
            new_limit_name: self.new_limit_name || body.contains("max_completion_tokens"),
            short_descriptions: self.short_descriptions || body.contains("function.description"),
        };
        (matches!(status.as_u16(), 400 | 422) && corrected != self).then_some(corrected)
    }
}
