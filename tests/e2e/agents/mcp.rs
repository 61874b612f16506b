//! Servers made with the official MCP SDK, one for each generation of the protocol.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{calling, obedient_model, offered_names};
use crate::support::{Setup, client, project_root};

pub const GENERATIONS: [&str; 2] = ["stateless", "sessions"];

pub struct McpServer {
    process: Child,
    url: String,
}

impl McpServer {
    pub async fn start(generation: &str) -> McpServer {
        let mut node = Command::new("node");
        node.arg(project_root().join("tests/agents/mcp/server.mjs")).arg(generation);
        let mut process = node.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next_line().await.unwrap();
        McpServer { process, url: url.expect("the MCP server did not start") }
    }

    /// The start of an entry in `tools:`.
    pub fn entry(&self) -> String {
        format!("mcp: '{}', headers: {{ x-api-key: '${{MCP_KEY:-mcp-secret-key}}' }}", self.url)
    }
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn tools_on_every_page_are_offered_and_called() {
    for generation in GENERATIONS {
        let (mut server, model) = (McpServer::start(generation).await, obedient_model().await);
        let host = Setup::agent(&model, &format!("tools: [{{ {}, timeout: 2s }}]", server.entry())).start().await;
        let add = calling("add", json!({ "a": 17, "b": 25 }));

        assert_eq!(host.say(&add).await.text(), "42", "{generation}");
        assert_eq!(offered_names(&model), ["add", "jam", "hang", "who_am_i"]);
        assert_eq!(host.say(&calling("jam", json!({}))).await.text(), "Error: The printer is jammed.");
        assert!(host.say(&calling("hang", json!({}))).await.text().contains("did not answer within 2s"));
        let who = host.say(&calling("who_am_i", json!({ "customer": "Zoë" }))).await;
        assert_eq!(who.json(), json!({ "customer": "Zoë" }));

        client().post(format!("{}/forget-sessions", server.url)).send().await.unwrap();
        assert_eq!(host.say(&add).await.text(), "42", "after the session expired");

        server.process.kill().await.unwrap();
        assert!(host.say(&add).await.text().starts_with("Error: "));
        assert_eq!(host.say("Still there?").await.text(), "Still there?");
    }
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn a_guarded_tool_is_not_offered_again_with_the_rest() {
    let (server, model) = (McpServer::start("stateless").await, obedient_model().await);
    let entry = server.entry();
    let tools = format!("tools: [{{ {entry}, prefix: x_ }}, {{ {entry}, only: [add], approval: required }}]");
    let host = Setup::agent(&model, &tools).start().await;

    assert_eq!(host.say(&calling("add", json!({}))).await.last()["outcome"]["type"], "interrupt");
    assert_eq!(offered_names(&model), ["x_jam", "x_hang", "x_who_am_i", "add"]);
    assert!(host.say(&calling("x_add", json!({}))).await.text().contains("No tool called"));
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn a_refused_key_is_reported_and_stays_out_of_the_log() {
    let (server, model) = (McpServer::start("sessions").await, obedient_model().await);
    let setup = Setup::agent(&model, &format!("tools: [{{ {} }}]", server.entry()));
    let host = setup.env("MCP_KEY", "the-wrong-key").start().await;

    assert_eq!(host.say("hi").await.text(), "hi");
    host.wait_for_log("an MCP server failed").await;
    assert!(host.log().contains("401") && !host.log().contains("the-wrong-key"), "{}", host.log());
}
