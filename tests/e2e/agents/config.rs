//! Mistakes in `tools:`.

use super::agent;
use crate::support::ScriptedModel;

#[tokio::test]
async fn mistakes_have_a_line_and_a_cure() {
    let model = ScriptedModel::saying(&[]).await;
    let cases = [
        ("{ target: 'wasm://echo', builtin: state }", "exactly one of"),
        ("{ target: 'wasm://echo', name: 'say it' }", "letters, digits"),
        ("target: 'wasm://echo', { builtin: state, name: echo }", "two tools are called `echo`"),
        ("{ target: 'wasm://echo', parameters: { order: string } }", "`type: object`"),
        ("{ target: 'wasm://echo', forward-token: true }", "`forward-token` goes only with an `mcp` server"),
        ("{ target: 'wasm://echo', approval-expires: 1h }", "goes only with `approval: required`"),
        ("{ target: 'wasm://echo', approval: always }", "required"),
        ("mcp: 'npx some-server'", "starts with http://"),
        ("mcp: 'http://a.test', { mcp: 'http://a.test', approval: required }", "listed twice"),
    ];
    for (tools, words) in cases {
        let mistake = agent(&model, &format!("tools: [{tools}]")).mistake().await;
        assert!(mistake.contains("helix.yaml:1") && mistake.contains(words), "{tools}: {mistake}");
    }
}
