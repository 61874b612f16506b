//! The real client libraries, under Node. The cases are in tests/clients.

use super::stage::Stage;
use super::*;

const YAML: &str = "
pipelines:
  - { id: echo, source: '${GUESTS}/echo.wasm' }
  - { id: form, source: '${GUESTS}/form.wasm' }
  - { id: odd, source: '${GUESTS}/misbehave.wasm' }
  - { id: mirror, source: '${GUESTS}/mirror.wasm' }
  - { id: ask, source: '${GUESTS}/mirror.wasm', config: { does: ask } }
  - { id: annotate, source: '${GUESTS}/mirror.wasm', config: { does: annotate } }
agents:
  - id: helper
    type: react
    model: { provider: openai, model: m }
    tools:
      - { target: 'wasm://odd', name: lookup, description: Finds. }
      - { target: 'wasm://echo', name: refund, description: Pays., approval: required }
workflows:
  - { id: chat, trigger: { uri: 'agui://127.0.0.1:${PORT}/?resumable=true' }, steps: [target: 'agent://helper'] }
  - id: private
    trigger: { uri: 'agui://127.0.0.1:${PORT}/private', auth: { api-keys: [{ id: ann, key: key-of-ann-0123456789 }] } }
    steps: [target: 'wasm://echo']
";

async fn passes(script: &str) {
    let stage = Stage::new().await;
    let setup = ["echo", "form", "odd", "mirror", "ask", "annotate"].iter().fold(Setup::new(YAML), |setup, id| {
        let trigger = format!("{{ uri: 'agui://127.0.0.1:${{PORT}}/{id}' }}");
        setup.and(&format!("  - {{ id: {id}, trigger: {trigger}, steps: [target: 'wasm://{id}'] }}"))
    });
    let host = stage.behind(setup).start().await;
    node(script, &[&host.url(""), &stage.controls]).await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn the_ag_ui_client_works() {
    passes("tests/clients/ag-ui.mjs").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn copilotkits_client_works() {
    passes("tests/clients/copilotkit.mjs").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn the_ai_sdk_works() {
    passes("tests/clients/ai-sdk.mjs").await;
}
