//! CopilotKit and the AI SDK on the `agui://` URL.

mod ai_sdk;
mod browser;
mod clients;
mod copilotkit;
mod files;
mod stage;

use serde_json::{Value, json};

use crate::support::*;

async fn get(host: &TestHost, path: &str) -> Value {
    client().get(host.url(path)).send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

async fn open(host: &TestHost, path: &str, body: &Value) -> Stream {
    Stream::new(host.post(path, body).await).await
}

async fn connect(host: &TestHost, thread: &str) -> Stream {
    open(host, "/agent/default/connect", &run_input(thread, &[])).await
}

/// The messages that a CopilotKit page gets after a reload.
async fn reloaded(host: &TestHost, thread: &str) -> Vec<Value> {
    connect(host, thread).await.until("MESSAGES_SNAPSHOT").await["messages"].as_array().unwrap().clone()
}

fn ui_message(id: &str, role: &str, text: &str) -> Value {
    json!({ "id": id, "role": role, "parts": [{ "type": "text", "text": text }] })
}
