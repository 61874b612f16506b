//! A real model, served by llama.cpp over both APIs.

use std::process::Stdio;

use tokio::process::{Child, Command};

use crate::support::{Setup, client, eventually, free_port, project_root, succeeds};

async fn start_llama(port: u16) -> Child {
    let (scripts, folder) = (project_root().join("tests/real-model"), project_root().join("target/real-model"));
    succeeds(Command::new(scripts.join("set-up.sh")).arg(&folder).output().await.unwrap());
    let mut server = Command::new(folder.join("llama/bin/llama-server"))
        .args(["--host", "127.0.0.1", "--port", &port.to_string(), "--ctx-size", "4096", "--parallel", "1"])
        .args(["--threads", "1", "--jinja", "--chat-template-file"])
        .arg(scripts.join("chat.jinja"))
        .arg("--model")
        .arg(folder.join("smol.gguf"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually("llama-server", async || {
        assert!(server.try_wait().unwrap().is_none(), "llama-server did not start");
        client().get(format!("http://127.0.0.1:{port}/health")).send().await.is_ok_and(|reply| reply.status() == 200)
    })
    .await;
    server
}

fn agent(provider: &str, tools: &str, port: u16) -> Setup {
    let setup = Setup::new(&format!(
        "pipelines:
- id: order-lookup
  source: ${{GUESTS}}/order-lookup.wasm
  config: {{ orders: {{ B-2047: {{ item: Walnut desk, total: $420, status: shipped }} }} }}
agents: [{{ id: a, model: {{ provider: {provider}, model: smol, temperature: 0, max-tokens: 40 }}, tools: [{tools}] }}]
workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'agent://a'] }}]"
    ));
    let origin = format!("http://127.0.0.1:{port}");
    setup.env("OPENAI_BASE_URL", format!("{origin}/v1")).env("ANTHROPIC_BASE_URL", origin)
}

#[tokio::test]
#[ignore = "needs micromamba, Python and a model from Hugging Face: make test-all"]
async fn it_answers_token_by_token_and_uses_a_sandboxed_tool() {
    let port = free_port();
    let _server = start_llama(port).await;
    for provider in ["openai", "anthropic"] {
        let host = agent(provider, "", port).start().await;
        let events = host.say("What is the capital of France?").await;
        assert!(events.deltas().contains(&" Paris") && events.deltas().len() >= 7, "{provider}: {events:?}");
        assert!(events.last()["usage"][0]["outputTokens"].as_u64() >= Some(7), "{provider}: {events:?}");

        let host = agent(provider, "target: 'wasm://order-lookup'", port).start().await;
        let events = host.say("Look up order B-2047.").await;
        assert_eq!(events.of("TOOL_CALL_START")[0]["toolCallName"], "order-lookup", "{provider}");
        assert!(events.of("TOOL_CALL_ARGS").len() > 1, "{provider}: {events:?}");
        assert!(events.text().contains("Walnut desk"), "{provider}: {events:?}");
    }
}
