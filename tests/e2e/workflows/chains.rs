//! One step's output is the next one's body.

use serde_json::json;

use super::{transform, with_steps};
use crate::support::*;

#[tokio::test]
async fn earlier_steps_are_collected_and_the_last_streams() {
    let steps = format!("[target: 'wasm://echo', {}, target: 'wasm://echo']", transform("payload + ' c'"));
    assert_eq!(with_steps(&steps).start().await.say("a b").await.deltas(), ["a ", "b ", "c"]);
}

#[tokio::test]
async fn a_log_after_the_answer_does_not_stop_it_streaming_and_can_read_it() {
    let log = r#"log: { message: answered, expression: 'property("helix.response.content")' }"#;
    let host = with_steps(&format!("[target: 'wasm://echo', {log}]")).start().await;
    assert_eq!(host.say("a b\nWARN forged").await.deltas(), ["a ", "b\nWARN ", "forged"]);
    assert!(host.log().contains(r#"answered "a b\nWARN forged""#), "{}", host.log());
}

#[tokio::test]
async fn headers_properties_and_state_reach_later_steps() {
    let steps = "
    - set-header: { name: Size, expression: size(payload) }
    - set-property: { name: tier, value: { gold: true } }
    - target: wasm://annotate
    - target: wasm://show";
    let events = with_steps(steps).start().await.say("four").await;
    let seen = events.json();
    assert_eq!(seen["body"], "four", "a step with no body leaves the body alone");
    assert_eq!([&seen["headers"]["Size"], &seen["headers"]["Mood"]], ["4", "calm"]);
    assert_eq!(seen["properties"], json!({ "tier": { "gold": true }, "score": 7 }));
    assert_eq!(seen["headers"]["HelixAGUIState"], r#"{"km/h":30}"#);
    assert_eq!(events.of("STATE_DELTA")[0]["delta"], json!([{ "op": "add", "path": "/km~1h", "value": 30 }]));
}

#[tokio::test]
async fn a_client_with_no_state_gets_a_snapshot_in_place_of_a_patch() {
    let host = with_steps("[target: 'wasm://annotate']").start().await;
    let events = host.run(&json!({ "messages": [user("u", "hi")] })).await;
    assert_eq!(events.of("STATE_SNAPSHOT")[0]["snapshot"], json!({ "km/h": 30 }));
}

#[tokio::test]
async fn choice_takes_the_first_branch_that_holds() {
    let steps = format!(
        "
    - {}
    - choice:
        - {{ when: payload.startsWith('a'), steps: [target: 'direct://loud'] }}
        - {{ when: payload.contains('a'), steps: [target: 'wasm://echo'] }}
        - otherwise: [log: {{ message: ignored }}]",
        transform("payload + ' end'")
    );
    let loud =
        format!("- {{ id: loud, trigger: {{ uri: 'direct://loud' }}, steps: [{}] }}", transform("payload + '!'"));
    let host = with_steps(&steps).and(&loud).start().await;
    assert_eq!(host.say("ab").await.deltas(), ["ab end!"]);
    assert_eq!(host.say("ba").await.deltas(), ["ba ", "end"]);
    assert_eq!(host.say("xy").await.deltas(), ["xy end"], "with no answer, the body is the answer");
    assert_eq!(host.log().matches("ignored").count(), 1);
}

#[tokio::test]
async fn on_error_can_answer_in_place_of_a_failure() {
    let recover = transform("'sorry: ' + property('helix.error').code");
    let host = with_steps("[target: 'wasm://misbehave']").and(&format!("  on-error: [{recover}]")).start().await;
    assert_eq!(host.say("trap").await.text(), "parsorry: guest_trap");
}

#[tokio::test]
async fn on_error_that_only_logs_leaves_the_failure() {
    let host = with_steps("[target: 'wasm://misbehave']").and("  on-error: [log: { message: noted }]").start().await;
    assert_eq!(host.say("trap").await.error().0, "guest_trap");
    assert!(host.log().contains("noted"));
}

#[tokio::test]
async fn an_interrupt_ends_the_chain_and_its_answer_carries_on() {
    let model = ScriptedModel::saying(&["draft"]).await;
    let host = with_steps("[target: 'agent://first', target: 'wasm://ask', target: 'wasm://echo']")
        .model(&model)
        .start()
        .await;
    let mut input = run_input(&new_thread(), &[user("u", "paint")]);
    let events = host.run(&input).await;
    assert_eq!(events.types(), ["RUN_STARTED", "RUN_FINISHED"]);
    let outcome = json!({ "type": "interrupt", "interrupts": [{ "id": "colour", "reason": "input_required" }] });
    assert_eq!(events.last()["outcome"], outcome);

    input["resume"] = json!([{ "interruptId": "colour", "status": "resolved", "payload": ["teal"] }]);
    assert_eq!(host.run(&input).await.json(), json!(["teal"]));
    assert_eq!(model.requests().len(), 1, "the agent before the pause is not asked again");
}

#[tokio::test]
async fn a_front_end_tool_call_ends_the_chain_and_usage_passes_on() {
    let model =
        ScriptedModel::playing([Script::new().token("unfiltered").tool_call("c1", "pick", json!({})).finish()]).await;
    let host = with_steps("[target: 'agent://first', target: 'wasm://echo']").model(&model).start().await;
    let mut input = run_input(&new_thread(), &[user("u", "paint")]);
    input["tools"] = json!([{ "name": "pick", "description": "Picks", "parameters": { "type": "object" } }]);
    let events = host.run(&input).await;
    assert_eq!(events.types(), ["RUN_STARTED", "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END", "RUN_FINISHED"]);
    assert_eq!(events.last()["usage"][0]["totalTokens"], 10);
}

#[tokio::test]
async fn a_guest_reads_a_route_which_gets_no_conversation_unless_given_it() {
    let host = with_steps("[target: 'wasm://quote']").start().await;
    let text = host.run(&run_input("t", &[user("u1", "private"), user("u2", "ask")])).await.text();
    let seen: serde_json::Value = serde_json::from_str(&text[1..text.len() - 1]).unwrap();
    assert_eq!(seen["transcript"], json!(["user: ask"]));
}

#[tokio::test]
async fn discovery_passes_over_tools_and_granted_routes() {
    let setup = Setup::new(
        "
agents: [{ id: a, model: { provider: openai, model: m }, tools: [{ target: 'direct://refund', approval: required }] }]
workflows:
  - { id: refund, description: Refunds, trigger: { uri: 'direct://refund' }, steps: [log: { message: refunded }] }
  - { id: ask, trigger: { uri: 'seda://ask' }, steps: [target: 'agent://a'] }
  - { id: front, trigger: { uri: 'agui://127.0.0.1/' } }",
    );
    assert!(succeeds(setup.run(&["check"]).await).contains("-> workflow `ask`"));
}

#[tokio::test]
async fn the_result_of_a_call_that_was_approved_reaches_the_client_from_a_collected_step() {
    let model = ScriptedModel::playing([
        Script::new().tool_call("c1", "refund", json!({ "message": "A-17" })).finish(),
        Script::says(["done"]),
    ])
    .await;
    let setup = Setup::new(
        "
agents: [{ id: a, model: { provider: openai, model: m }, tools: [{ target: 'direct://refund', approval: required }] }]
workflows:
  - { id: refund, description: Refunds, trigger: { uri: 'direct://refund' }, steps: [log: { message: refunded }] }
  - id: chat
    trigger: { uri: 'agui://127.0.0.1:${PORT}/' }
    steps: [target: 'agent://a', transform: { starlang: payload + '!' }]",
    );
    let host = setup.model(&model).start().await;
    let mut input = run_input(&new_thread(), &[user("u", "refund it")]);
    let interrupt = host.run(&input).await.last()["outcome"]["interrupts"][0]["id"].clone();
    input["resume"] = json!([{ "interruptId": interrupt, "status": "resolved" }]);
    let events = host.run(&input).await;
    assert_eq!((events.text().as_str(), &events.of("TOOL_CALL_RESULT")[0]["toolCallId"]), ("done!", &json!("c1")));
}
