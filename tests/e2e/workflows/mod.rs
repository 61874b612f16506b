//! Steps, chains and queues.

mod chains;
mod guardrails;
mod queues;

use crate::support::*;

/// An AG-UI endpoint with these steps, which may use the pipelines and agents below. More
/// workflows can follow, as `- { id: ... }`.
fn with_steps(steps: &str) -> Setup {
    Setup::new(&format!(
        "
agents:
  - {{ id: first, model: {{ provider: openai, model: first }} }}
  - {{ id: helper, model: {{ provider: openai, model: m }} }}
pipelines:
  - {{ id: echo, source: '${{GUESTS}}/echo.wasm' }}
  - {{ id: redact, source: '${{GUESTS}}/redact.wasm' }}
  - {{ id: misbehave, source: '${{GUESTS}}/misbehave.wasm' }}
  - {{ id: show, source: &mirror '${{GUESTS}}/mirror.wasm' }}
  - {{ id: annotate, source: *mirror, config: {{ does: annotate }} }}
  - {{ id: ask, source: *mirror, config: {{ does: ask }} }}
  - {{ id: shout, source: *mirror, config: {{ does: shout, target: 'agent://helper' }}, allow: {{ routes: ['agent://helper'] }} }}
  - {{ id: quote, source: *mirror, config: {{ does: quote, target: 'wasm://show' }}, allow: {{ routes: ['wasm://show'] }} }}
workflows:
- id: chat
  trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}
  steps: {steps}"
    ))
}

/// A step whose body is this expression's value, as text.
fn transform(expression: &str) -> String {
    let starlang = serde_json::json!(format!("%sl 2.0\noutput text/plain\n---\n{expression}"));
    format!("{{ transform: {{ starlang: {starlang} }} }}")
}
