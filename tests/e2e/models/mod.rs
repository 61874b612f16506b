//! The model clients, against scripted servers and a real one.

mod anthropic;
mod conversation;
mod failures;
mod grants;
mod openai;
mod providers;
mod real;

use serde_json::{Value, json};

use crate::support::{Events, ScriptedModel, Setup, TestHost, new_thread, run_input, user};

const KEY: &str = "sk-very-secret";

/// An agent with the tool `echo`, on the provider `p`. The three texts add to those entries.
fn agent_on(provider: &str, model: &str, agent: &str) -> Setup {
    Setup::new(&format!(
        "providers: [{{ id: p, api-key: {KEY}, {provider} }}]
pipelines: [{{ id: echo, source: '${{GUESTS}}/echo.wasm' }}]
agents:
- {{ id: a, model: {{ provider: p, model: m, {model} }}, tools: [{{ target: 'wasm://echo', parameters: {{ type: object }} }}], {agent} }}
workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'agent://a'] }}]"
    ))
}

fn at(server: &ScriptedModel) -> String {
    format!("base-url: '{}'", server.base_url)
}

async fn host_on(server: &ScriptedModel) -> TestHost {
    agent_on(&at(server), "", "").start().await
}

async fn send(host: &TestHost, messages: &[Value]) -> Events {
    host.run(&run_input(&new_thread(), messages)).await
}

/// A user's message with a few bytes of each type.
fn with_files(types: &[&str]) -> Value {
    let part = |media_type: &&str| {
        let source = json!({ "type": "data", "value": "AAEC", "mimeType": media_type });
        json!({ "type": media_type.split('/').next(), "source": source })
    };
    user("u1", Vec::from_iter([json!({ "type": "text", "text": "Look" })].into_iter().chain(types.iter().map(part))))
}

fn reasoning(events: &Events) -> String {
    events.of("REASONING_MESSAGE_CONTENT").iter().map(|event| event["delta"].as_str().unwrap()).collect()
}
