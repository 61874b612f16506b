//! A model that acts on cue, and the controls that a script in another process works it by.

use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use tokio::sync::Semaphore;

use super::*;

pub struct Stage {
    model: Arc<ScriptedModel>,
    /// `/go-on` ends a pause. `/open` counts the model's open replies.
    pub controls: String,
}

impl Stage {
    /// With so long a grace that only a stop call can end a run that nobody reads.
    pub fn behind(&self, setup: Setup) -> Setup {
        setup.model(&self.model).and("limits: { resume-grace: 1h }")
    }

    pub async fn new() -> Stage {
        let gate = Arc::new(Semaphore::new(0));
        let pauses = gate.clone();
        let model = Arc::new(ScriptedModel::start(move |request| act(request, &pauses)).await);
        let watched = model.clone();
        let controls = axum::Router::new()
            .route("/go-on", get(move || async move { gate.add_permits(1) }))
            .route("/open", get(move || async move { watched.open_replies().to_string() }));
        Stage { model, controls: serve(controls).await }
    }
}

fn act(request: &Value, pauses: &Arc<Semaphore>) -> Script {
    let messages = request["messages"].as_array().unwrap();
    let last = messages.last().unwrap();
    let text = last["content"].as_str().unwrap_or_default();
    let pause = |script: Script| script.token("one ").wait(Duration::from_millis(50)).token("two ").gate(pauses);
    let says = |message: &str| json!({ "message": message });
    match text {
        "pause" => pause(Script::new()).token("three").finish(),
        _ if last["role"] == "tool" => Script::says(["Got ", text]),
        "recap" => Script::says([&*Value::from_iter(messages.iter().map(outline)).to_string()]),
        "hang" => Script::new().token("so far").hang(),
        "fail" => Script::status(400, &json!({ "error": { "message": "refused" } })),
        "look" => Script::new()
            .delta(json!({ "reasoning_content": "Hmm" }))
            .token("Looking")
            .tool_call("slow", "lookup", says("sleep 300"))
            .tool_call("quick", "lookup", says("it"))
            .finish(),
        "paint it" => Script::new().tool_call("paint", "pickColour", json!({})).finish(),
        "look and paint" => {
            Script::new().tool_call("paint", "pickColour", json!({})).tool_call("quick", "lookup", says("it")).finish()
        }
        "half a call" => {
            let function = json!({ "name": "pickColour", "arguments": "{\"shade\":" });
            Script::new().delta(json!({ "tool_calls": [{ "index": 0, "id": "paint", "function": function }] })).hang()
        }
        "refund" => Script::new().tool_call("pay", "refund", says("paid")).finish(),
        _ => Script::says(["You said: ", &text[..text.floor_char_boundary(300)]]),
    }
}

fn outline(message: &Value) -> String {
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    let calls: String = calls.map(|call| format!("[{}]", call["id"].as_str().unwrap())).collect();
    format!("{}: {}{calls}", message["role"].as_str().unwrap(), message["content"].as_str().unwrap_or_default())
}
