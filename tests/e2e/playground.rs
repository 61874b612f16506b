//! The playground on the admin listener.

use std::path::Path;

use serde_json::json;

use crate::support::*;

const WORKFLOWS: &str = r#"
admin: { listen: "127.0.0.1:${PORT2}", token: playground-test-token-0123456789abcdef }
pipelines:
  - { id: echo, source: "${GUESTS}/echo.wasm" }
  - { id: form, source: "${GUESTS}/form.wasm" }
  - { id: misbehave, source: "${GUESTS}/misbehave.wasm" }
  - { id: quote, source: "${GUESTS}/mirror.wasm", config: { does: quote, target: "wasm://echo" } }
  - id: order-lookup
    source: ${GUESTS}/order-lookup.wasm
    config: { orders: &orders { A-1001: { item: Trail running shoes, total: $129.00, status: delivered } } }
  - { id: refund, source: "${GUESTS}/order-lookup.wasm", config: { orders: *orders, refund: true } }
agents:
  - id: support
    model: { provider: openai, model: m }
    tools: [{ target: "wasm://order-lookup" }, { target: "wasm://refund", approval: required }]
workflows:
  - { id: support, trigger: { uri: "agui://127.0.0.1:${PORT}/" }, steps: [target: "agent://support"] }
  - { id: echo, trigger: { uri: "agui://127.0.0.1:${PORT}/echo" }, steps: [target: "wasm://echo"] }
  - { id: form, trigger: { uri: "a2ui://127.0.0.1:${PORT}/form" }, steps: [target: "wasm://form"] }
"#;
const TOKEN: &str = "playground-test-token-0123456789abcdef";

#[tokio::test]
async fn its_calls_need_the_token_and_it_is_on_no_other_listener() {
    let host = Setup::new(WORKFLOWS).start().await;
    let run = client().post(host.url2("/playground/api/run?workflow=echo")).json(&run_input("t", &[user("u", "hi")]));
    let refused = run.try_clone().unwrap().send().await.unwrap();
    assert_eq!(refused.status(), 401);
    assert!(!refused.headers().contains_key("access-control-allow-origin"));
    assert_eq!(client().get(host.url2("/playground/api/workflows")).send().await.unwrap().status(), 401);
    assert_eq!(client().get(host.url("/playground/")).send().await.unwrap().status(), 404);
    assert_eq!(Stream::new(run.bearer_auth(TOKEN).send().await.unwrap()).await.finish().await.text(), "hi");
    assert!(!host.log().contains(TOKEN));
}

#[tokio::test]
#[ignore = "needs Node and Chromium: make test-all"]
async fn it_works_in_a_browser() {
    let order = json!({ "order": "A-1001" });
    let model = ScriptedModel::playing([
        Script::new().tool_call("c1", "order-lookup", order.clone()).finish(),
        Script::new().token("I can refund").token(" that order in full.").tool_call("c2", "refund", order).finish(),
        Script::says(["$129.00 is ", "on its way back."]),
        Script::new().token("Once upon").hang(),
    ])
    .await;
    let host = Setup::new(WORKFLOWS).model(&model).start().await;
    let screenshots = Path::new(env!("CARGO_TARGET_TMPDIR")).join("playground");
    let address = host.url2(&format!("/playground/#token={TOKEN}"));
    node("tests/playground/browser.mjs", &[&address, screenshots.to_str().unwrap()]).await;
    assert_eq!((model.requests().len(), model.open_replies()), (4, 0));
}
