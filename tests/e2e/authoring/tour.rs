//! The same pipeline in each language, held to the same behaviour. Each message names the part of the SDK to use.

use std::process::Command;
use std::time::Duration;

use axum::routing::{get, post};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use serde_json::{Value, json};

use super::project::Project;
use crate::support::{self, Script, ScriptedModel, Setup, Stream, TestHost, new_thread, run_input, succeeds, user};

/// So many pieces, a pause apart, that some arrive just as a guest gives up waiting for them.
const SLOW_PIECES: usize = 200;
const PAUSE: Duration = Duration::from_millis(1);

pub struct Tour {
    host: TestHost,
    model: ScriptedModel,
}

fn answer(request: &Value) -> Script {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    match (last["content"].as_str(), request["tools"][0]["function"]["name"].as_str()) {
        (Some("refuse"), _) => Script::status(400, &json!({ "error": { "message": "private" } })),
        (Some("impatient"), _) => {
            (0..SLOW_PIECES).fold(Script::new(), |script, _| script.token("x").wait(PAUSE)).finish()
        }
        (Some("tools"), Some(tool)) => Script::new().tool_call("c1", tool, json!({ "message": "hi" })).finish(),
        _ => Script::says(["Hel", "lo ", "wörld"]),
    }
}

/// A script for the `misbehave` guest.
fn every_kind_of_chunk() -> String {
    let chunks = json!([
        { "step-started": "s" },
        { "reasoning": "Hm" },
        { "json": [1] },
        { "step-finished": "s" },
        { "tool-call": { "id": "c", "name": "f", "arguments": {} } },
        { "tool-result": { "call-id": "c", "content": "no", "is-error": true } },
        { "state": { "a": 1 } },
        { "state-patch": [{ "op": "add", "path": "/b", "value": 2 }] },
        { "surface": { "id": "one", "components": [{ "id": "root", "component": "Text", "text": "Hi" }] } },
        { "a2ui": [{ "version": "v0.9", "deleteSurface": { "surfaceId": "one" } }] },
        { "set-header": ["Mood", "calm"] },
        { "set-property": ["score", 7] },
        { "custom": ["seen", true] },
        { "interrupt": { "id": "i", "reason": "input_required", "message": "Which?" } },
    ]);
    format!("chunks {chunks}")
}

pub async fn serve(component: Vec<u8>) -> Tour {
    let model = ScriptedModel::start(answer).await;
    let vary = axum::response::AppendHeaders([("vary", "a"), ("vary", "b")]);
    let mirror = async move |uri: http::Uri, body: String| (vary, format!("{uri} {body}"));
    let piece = async |()| tokio::time::sleep(PAUSE).await;
    let pieces = move || futures::stream::repeat(()).take(SLOW_PIECES).then(piece).map(|()| anyhow::Ok("x"));
    let slow = async move || axum::body::Body::from_stream(pieces());
    let origin = support::serve(axum::Router::new().route("/mirror", post(mirror)).route("/slow", get(slow))).await;
    let chunks = every_kind_of_chunk();
    let yaml = format!(
        "pipelines:
  - id: tour
    source: ./tour.wasm
    model: {{ provider: openai, model: m }}
    tools: [{{ target: 'wasm://echo', description: Repeats, approval: required }}]
    config: {{ granted: '{origin}', refused: 'http://127.0.0.1:${{PORT2}}', chunks: '{chunks}' }}
    allow:
      models: [openai]
      routes: ['wasm://echo', 'wasm://misbehave']
      http: [{{ origin: '{origin}', private: true }}]
  - {{ id: echo, source: '${{GUESTS}}/echo.wasm' }}
  - {{ id: misbehave, source: '${{GUESTS}}/misbehave.wasm' }}
agents: [{{ id: guide, model: {{ provider: openai, model: m }}, tools: [target: 'wasm://tour'] }}]
workflows:
  - {{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'wasm://tour'] }}
  - {{ id: guide, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/guide' }}, steps: [target: 'agent://guide'] }}
  - {{ id: direct, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/direct' }}, steps: [target: 'wasm://misbehave'] }}"
    );
    Tour { host: Setup::new(&yaml).file("tour.wasm", component).model(&model).start().await, model }
}

pub async fn rust_sdk(tour: &Tour) {
    every_sdk(tour).await;
    loses_nothing_to_a_timeout(tour, "impatient").await;
    loses_nothing_to_a_timeout(tour, "download").await;
}

async fn loses_nothing_to_a_timeout(tour: &Tour, message: &str) {
    assert_eq!(tour.host.say(message).await.text().len(), SLOW_PIECES, "{message}");
}

async fn every_sdk(tour: &Tour) {
    let Tour { host, model } = tour;
    assert_eq!(host.say("read").await.text(), "HELLO WÖRLD");
    assert_eq!(host.say("relay").await.text(), "<Hello wörld>11");
    assert!(model.last_messages().concat().contains("relay"));
    assert_eq!(host.say("refuse").await.error().0, "model_error");
    assert_eq!(host.say("route").await.text(), "there and back");
    assert!(host.say("long").await.text() == format!("a{}", "😀".repeat(300_000)));
    assert_eq!(host.say("many").await.text(), "x ".repeat(5000));
    assert_eq!(host.say("sleep").await.text(), "before after");

    let events = host.say("state").await;
    assert_eq!(events.of("STATE_SNAPSHOT")[0]["snapshot"], json!({ "count": 1 }));
    assert_eq!(events.of("CUSTOM")[0]["value"], json!([true]));

    assert_eq!(host.say("deliberate").await.error(), ("bad_request", "No such order."));
    assert_eq!(host.say("accident").await.error(), ("pipeline_error", "The pipeline failed."));
    host.wait_for_log("hunter2").await;

    let visit = run_input(&new_thread(), &[user("u1", "session")]);
    assert_eq!([host.run(&visit).await.text(), host.run(&visit).await.text()], ["1", "2"]);

    assert!(host.say("granted").await.text() == format!("/mirror?q=a%26b {}", "é".repeat(100_000)));
    assert_eq!(host.say("refused").await.error().0, "denied");

    runs_a_tool_once_it_is_approved(tour).await;
    hands_the_transcript_to_a_model(tour).await;
    copies_a_file(tour).await;
    assert!(!host.log().contains("trapped"));
}

async fn runs_a_tool_once_it_is_approved(Tour { host, model }: &Tour) {
    let mut input = run_input(&new_thread(), &[user("u1", "tools")]);
    let asked = host.run(&input).await;
    let offered = &model.requests().pop().unwrap().body["tools"][0]["function"];
    assert_eq!([&offered["description"], &offered["parameters"]["type"]], ["Repeats", "object"]);
    assert!(asked.of("TOOL_CALL_RESULT").is_empty());

    input["runId"] = "resumed".into();
    input["resume"] = json!([{ "interruptId": asked.last()["outcome"]["interrupts"][0]["id"], "status": "resolved" }]);
    assert_eq!(host.run(&input).await.of("TOOL_CALL_RESULT")[0]["content"], "hi");
}

async fn hands_the_transcript_to_a_model(Tour { host, model }: &Tour) {
    let calls = json!([{ "id": "c1", "type": "function", "function": { "name": "f", "arguments": "{}" } }]);
    let messages = [
        json!({ "id": "s1", "role": "system", "content": "Be brief" }),
        user("u1", "Où?"),
        json!({ "id": "a1", "role": "assistant", "content": "Looking", "toolCalls": calls }),
        json!({ "id": "t1", "role": "tool", "toolCallId": "c1", "content": "Here" }),
        user("u2", "transcript"),
    ];
    assert_eq!(host.run(&run_input(&new_thread(), &messages)).await.text(), "Hello wörld");
    let shown = ["system: Be brief", "user: Où?", "assistant: Looking", "tool: Here", "user: transcript"];
    assert_eq!(model.last_messages(), shown);
    assert_eq!(model.requests().pop().unwrap().body["messages"][2]["tool_calls"], calls);
}

async fn copies_a_file(Tour { host, model }: &Tour) {
    let png = BASE64_STANDARD.encode(b"\x89PNG\r\n\x1a\n\0\xff");
    let source = json!({ "type": "data", "value": png, "mimeType": "image/png" });
    let image = json!({ "type": "image", "source": source, "metadata": { "filename": "map.png" } });
    let message = user("u1", json!([{ "type": "text", "text": "files" }, image]));
    assert_eq!(host.run(&run_input(&new_thread(), &[message])).await.text(), "map.png 10 PNG");
    assert!(model.last_messages()[0].contains(&format!("data:image/png;base64,{png}")));
}

async fn serves_an_agent_as_a_tool(Tour { host, model }: &Tour) {
    let response = host.post("/guide", &run_input(&new_thread(), &[user("u1", "tools")])).await;
    assert_eq!(Stream::new(response).await.finish().await.of("TOOL_CALL_RESULT")[0]["content"], r#"["hi"]"#);
    let parameters = json!({ "type": "object", "required": ["message"], "properties": {} });
    let described = json!({ "name": "tour", "description": "Gives a tour.", "parameters": parameters });
    assert_eq!(model.requests().pop().unwrap().body["tools"][0]["function"], described);
}

async fn reads_and_writes_every_kind_of_chunk(Tour { host, .. }: &Tour) {
    let mut runs = Vec::new();
    for (path, message) in [("/", "chunks"), ("/direct", &every_kind_of_chunk())] {
        let response = host.post(path, &run_input(&new_thread(), &[user("u1", message)])).await;
        let mut events = Stream::new(response).await.all().await;
        for event in &mut events {
            event.as_object_mut().unwrap().retain(|name, _| !name.ends_with("Id") && name != "timestamp");
        }
        runs.push(events);
    }
    assert_eq!(runs[0], runs[1]);
    assert_eq!(runs[0].last().unwrap()["outcome"]["interrupts"][0]["message"], "Which?");
}

/// What would trap the runtime or repeat in every run, were it not for the SDK.
async fn dynamic_sdk(tour: &Tour) {
    every_sdk(tour).await;
    serves_an_agent_as_a_tool(tour).await;
    reads_and_writes_every_kind_of_chunk(tour).await;
    let host = &tour.host;
    assert_eq!(host.say("granted").await.of("CUSTOM")[0]["value"], "a, b");
    assert_eq!(host.say("prompt").await.text(), "Hello wörld");
    assert_eq!(tour.model.last_messages(), ["system: Be brief.", "user: Summarise"]);
    assert_eq!(host.say("surrogate").await.text(), "a\u{fffd}");
    for mistake in ["number", "twice", "not bytes"] {
        assert_eq!(host.say(mistake).await.error(), ("pipeline_error", "The pipeline failed."));
    }
    assert_eq!(host.say("timeout").await.text(), "gave up");
    assert_ne!(host.say("random").await.text(), host.say("random").await.text());
    assert!(!host.log().contains("trapped"));
}

#[tokio::test]
#[ignore = "needs Python: make test-all"]
async fn python_tour() {
    let project = Project::new("python");
    project.write("pipeline.py", include_str!("guests/tour.py"));
    project.write("test_pipeline.py", include_str!("guests/tour_test.py"));
    succeeds(project.run(Command::new("python3").args(["-m", "unittest"])));
    let tour = serve(project.build()).await;
    dynamic_sdk(&tour).await;
    loses_nothing_to_a_timeout(&tour, "impatient").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn js_tour() {
    let project = Project::new("js");
    project.write("pipeline.js", include_str!("guests/tour.js"));
    project.write("pipeline.test.js", include_str!("guests/tour.test.js"));
    let component = project.build();
    succeeds(project.run(Command::new("npm").arg("test")));
    let tour = serve(component).await;
    dynamic_sdk(&tour).await;
    assert_eq!(tour.host.say("returned").await.text(), "Sorry, no.");
    assert_eq!(tour.host.say("misnamed").await.error().0, "pipeline_error");
    tour.host.wait_for_log("unknown field state: expected { type, value }").await;
}
