//! Google's Lit renderer in Chromium. Screenshots go to `target/tmp/a2ui`.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::Semaphore;

use crate::support::{Script, ScriptedModel, Setup, project_root};

const WORKFLOWS: &str = r#"
pipelines: [{ id: form, source: '${GUESTS}/form.wasm' }]
agents:
  - { id: helper, type: react, model: { provider: openai, model: m }, tools: [{ target: 'direct://refund', approval: required }] }
workflows:
  - { id: chat, trigger: { uri: 'a2ui://127.0.0.1:${PORT}/chat' }, steps: [target: 'agent://helper'] }
  - { id: form, trigger: { uri: 'a2ui://127.0.0.1:${PORT}/form' }, steps: [target: 'wasm://form'] }
  - { id: refund, description: Refunds, trigger: { uri: 'direct://refund' }, steps: [transform: { starlang: "'Done'" }] }
  - id: dashboard
    trigger: { uri: 'a2ui://127.0.0.1:${PORT}/dashboard' }
    steps:
      - transform:
          starlang: |
            action != null ? card("Shipped " + action.context.order) : [
              heading("Today's orders"),
              [{"id": "A-17", "customer": "Ada", "total": 40}, {"id": "A-18", "customer": "Grace", "total": 12.5}].map(order,
                card([order, row([button("Ship " + order.id, "ship", {"order": order.id})])]))
            ]
"#;

#[tokio::test]
#[ignore = "needs Node and Chromium: make test-all"]
async fn text_streams_in_and_forms_work() {
    let gate = Arc::new(Semaphore::new(0));
    let rest = ", `vec![1]` and ![a picture](/leak).\n\n```rust\nvec![2]\n```\n\n**Last words.**";
    let model = ScriptedModel::playing([
        Script::new().token("First words").gate(&gate).token(rest).finish(),
        Script::new().token("I can refund that.").tool_call("c1", "refund", json!({"message": "A-17"})).finish(),
        Script::says(["Refunded"]),
        Script::new().token("Half an answer").cut(),
    ])
    .await;
    let host = Setup::new(WORKFLOWS).model(&model).start().await;

    let mut node = tokio::process::Command::new("node");
    node.arg(project_root().join("tests/a2ui/browser.mjs")).arg(host.url(""));
    node.arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("a2ui")).stdout(Stdio::piped()).kill_on_drop(true);
    let mut node = node.spawn().expect("node is not installed");
    let first_line = BufReader::new(node.stdout.take().unwrap()).lines().next_line().await.unwrap();
    assert_eq!(first_line.as_deref(), Some("seen"));
    gate.add_permits(1);
    assert!(node.wait().await.unwrap().success());
    assert_eq!(model.requests().len(), 4);
}
