//! Keys, connections, and mistakes in `providers:` and `model:`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::serve::ListenerExt;
use futures::StreamExt;
use tokio::net::TcpListener;
use tokio::time::sleep;

use super::{agent_on, at};
use crate::support::{ScriptedModel, Setup};

fn agent(providers: &str, provider: &str) -> Setup {
    Setup::new(&format!(
        "providers: [{providers}]
agents: [{{ id: a, model: {{ provider: {provider}, model: m }} }}]
workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'agent://a'] }}]"
    ))
}

#[tokio::test]
async fn a_key_in_the_environment_goes_to_no_other_server() {
    let model = ScriptedModel::saying(&["ok"]).await;
    for id in ["local", "openai"] {
        let setup = agent(&format!("{{ id: {id}, type: openai, {} }}", at(&model)), id);
        assert_eq!(setup.env("OPENAI_API_KEY", "sk-for-openai").start().await.say("hi").await.text(), "ok");
    }
    assert!(model.requests().iter().all(|request| !request.headers.contains_key("authorization")));
}

#[tokio::test]
async fn an_entry_with_no_url_adjusts_the_built_in_provider() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let setup = agent("{ id: openai, headers: { x-team: b } }", "openai").model(&model);
    let setup = setup.env("OPENAI_BASE_URL", format!("{}/chat/completions", model.base_url));
    setup.env("OPENAI_API_KEY", "pasted-key\r\n").start().await.say("hi").await.text();

    let request = &model.requests()[0];
    assert_eq!(request.uri, "/v1/chat/completions");
    assert_eq!([&request.headers["authorization"], &request.headers["x-team"]], ["Bearer pasted-key", "b"]);
}

#[tokio::test]
async fn mistakes_have_a_line_and_a_cure() {
    let cases = [
        (agent("", "olama"), "helix.yaml:2", "use one of: anthropic, openai"),
        (agent("{ id: a }, { id: a }", "a"), "helix.yaml:1", "two providers called `a`"),
        (agent_on("base-url: 'localhost:11434'", "", ""), "helix.yaml:1", "starts with http://"),
        (agent_on("headers: { 'a b': c }", "", ""), "helix.yaml:1", "`a b` is not a header name"),
        (agent_on("", "extra-body: [1]", ""), "helix.yaml:4", "must be a mapping"),
    ];
    for (setup, line, words) in cases {
        let mistake = setup.mistake().await;
        assert!(mistake.contains(line) && mistake.contains(words), "{mistake}");
    }
}

#[tokio::test]
async fn a_connection_is_used_again_though_its_body_ends_after_the_answer() {
    const RUNS: usize = 10;
    let answer = || async {
        let frames = ["data: {\"choices\":[{\"delta\":{\"content\":\"ok\"}}]}\n\ndata: [DONE]\n\n", ""];
        Body::from_stream(futures::stream::iter(frames).then(async |frame| {
            sleep(Duration::from_millis(5)).await;
            Ok::<_, Infallible>(frame)
        }))
    };
    let connections = Arc::new(AtomicUsize::new(0));
    let (listener, counter) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), connections.clone());
    let base = format!("base-url: 'http://{}'", listener.local_addr().unwrap());
    let listener = listener.tap_io(move |_| _ = counter.fetch_add(1, Ordering::SeqCst));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    let host = agent_on(&base, "", "").start().await;

    for _ in 0..RUNS {
        assert_eq!(host.say("hi").await.text(), "ok");
    }
    assert!(connections.load(Ordering::SeqCst) <= RUNS / 2, "{connections:?}");
}
