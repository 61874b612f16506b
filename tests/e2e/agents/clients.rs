//! Round trips with the real client libraries.

use super::{REFUND, agent, obedient_model};
use crate::support::node;

/// The script approves one refund and refuses another.
async fn round_trips(client: &str) {
    let model = obedient_model().await;
    let tools = format!("target: 'wasm://order-lookup', builtin: state, {{ {REFUND}, approval: required }}");
    let host = agent(&model, &format!("tools: [{tools}]")).start().await;

    node("tests/clients/agents/round-trips.mjs", &[client, &host.url("/")]).await;
    assert_eq!(host.log().matches("REFUNDING").count(), 1);
    assert_eq!(model.requests().len(), 11, "two for each of five round trips, and one to read the state: no loop");
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn ag_ui() {
    round_trips("ag-ui").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn copilotkit() {
    round_trips("copilotkit").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn ai_sdk() {
    round_trips("ai-sdk").await;
}
