//! The same pipeline in each language, held to the same behaviour. Each message names the part of the SDK to use.

use std::process::Command;

use axum::routing::post;
use serde_json::json;

use super::project::Project;
use crate::support::{self, Script, ScriptedModel, Setup, TestHost, new_thread, run_input, succeeds, user};

pub struct Tour {
    host: TestHost,
    model: ScriptedModel,
}

pub async fn serve(component: Vec<u8>) -> Tour {
    let model = ScriptedModel::start(|request| match request["messages"].to_string().contains("refuse") {
        true => Script::status(400, &json!({ "error": { "message": "private" } })),
        false => Script::says(["Hel", "lo ", "wörld"]),
    })
    .await;
    let mirror = async |uri: http::Uri, body: String| format!("{uri} {body}");
    let origin = support::serve(axum::Router::new().route("/mirror", post(mirror))).await;
    let yaml = format!(
        "pipelines:
  - id: tour
    source: ./tour.wasm
    model: {{ provider: openai, model: m }}
    config: {{ granted: '{origin}', refused: 'http://127.0.0.1:${{PORT2}}' }}
    allow: {{ models: [openai], routes: ['wasm://echo'], http: [{{ origin: '{origin}', private: true }}] }}
  - {{ id: echo, source: '${{GUESTS}}/echo.wasm' }}
workflows:
  - {{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'wasm://tour'] }}"
    );
    Tour { host: Setup::new(&yaml).file("tour.wasm", component).model(&model).start().await, model }
}

pub async fn every_sdk(Tour { host, model }: &Tour) {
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
    assert!(!host.log().contains("trapped"));
}

/// What would trap the runtime or repeat in every run, were it not for the SDK.
async fn dynamic_sdk(tour: &Tour) {
    every_sdk(tour).await;
    let host = &tour.host;
    assert_eq!(host.say("surrogate").await.text(), "a\u{fffd}");
    for mistake in ["number", "twice"] {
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
    dynamic_sdk(&serve(project.build()).await).await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn js_tour() {
    let project = Project::new("js");
    project.write("pipeline.js", include_str!("guests/tour.js"));
    project.write("pipeline.test.js", include_str!("guests/tour.test.js"));
    let component = project.build();
    succeeds(project.run(Command::new("npm").arg("test")));
    dynamic_sdk(&serve(component).await).await;
}
