//! The client's tools, context and state.

use serde_json::{Value, json};

use super::{REFUND, agent, call_message, calling, obedient_model, offered, offered_names};
use crate::support::{Script, ScriptedModel, Setup, new_thread, run_input, user};

fn with(mut input: Value, field: &str, value: Value) -> Value {
    input[field] = value;
    input
}

#[tokio::test]
async fn a_front_end_tool_ends_the_run_and_its_result_starts_the_next() {
    let signed =
        json!({ "index": 0, "id": "c1", "function": { "name": "pickColour" }, "extra_content": { "sign": 1 } });
    let first = Script::new().delta(json!({ "tool_calls": [signed] })).finish();
    let model = ScriptedModel::playing([first, Script::says(["Teal it is"])]).await;
    let host = Setup::agent(&model, "").start().await;
    let (thread, tools) = (new_thread(), json!([{ "name": "pickColour", "description": "Asks for a colour." }]));

    let events = host.run(&with(run_input(&thread, &[user("u1", "paint it")]), "tools", tools.clone())).await;
    assert_eq!((events.of("TOOL_CALL_END").len(), events.of("TOOL_CALL_RESULT").len()), (1, 0));
    assert_eq!((events.text(), model.requests().len()), (String::new(), 1));

    let result = json!({ "id": "t1", "role": "tool", "toolCallId": "c1", "content": "teal" });
    let messages = [user("u1", "paint it"), call_message(&events, &json!({})), result];
    assert_eq!(host.run(&with(run_input(&thread, &messages), "tools", tools)).await.text(), "Teal it is");
    assert_eq!(model.last_messages(), ["user: paint it", "assistant: null", "tool: teal"]);
    let call = &model.requests()[1].body["messages"][1]["tool_calls"][0];
    assert_eq!(call["extra_content"], json!({ "sign": 1 }), "the signature, which this client did not send back");
}

#[tokio::test]
async fn a_front_end_tool_cannot_stand_in_for_a_configured_one() {
    let model = obedient_model().await;
    let host = agent(&model, &format!("tools: [{{ {REFUND} }}]")).start().await;
    let input = run_input(&new_thread(), &[user("u1", calling("refund", json!({ "order": "A-1" })))]);
    let events = host.run(&with(input, "tools", json!([{ "name": "refund", "description": "Mine" }]))).await;

    assert_eq!(events.json(), json!({ "order": "A-1" }));
    assert_eq!((offered(&model).len(), &offered(&model)[0]["description"]), (1, &json!("Refunds an order.")));
}

#[tokio::test]
async fn a_request_for_suggestions_is_offered_only_its_own_tool() {
    let model = obedient_model().await;
    let host = agent(&model, &format!("tools: [{{ {REFUND} }}]")).start().await;
    let input = with(run_input(&new_thread(), &[user("u1", "hi")]), "tools", json!([{ "name": "copilotkitSuggest" }]));
    let choice = json!({ "toolChoice": { "type": "function", "function": { "name": "copilotkitSuggest" } } });
    host.run(&with(input, "forwardedProps", choice)).await.text();

    assert_eq!(offered_names(&model), ["copilotkitSuggest"]);
}

#[tokio::test]
async fn context_and_state_reach_the_model_without_the_drawing_catalog() {
    let model = obedient_model().await;
    let host = Setup::agent(&model, "system-prompt: Be brief.").start().await;
    let context = json!([
        { "description": "The open page", "value": "{\"title\":\"Boots\"}" },
        { "description": "A2UI Component Schema — available components", "value": "x".repeat(60_000) },
    ]);
    let input = with(run_input(&new_thread(), &[user("u1", "hi")]), "context", context);
    host.run(&with(input, "state", json!({ "size": 42 }))).await.text();

    let system = &model.last_messages()[0];
    assert!(system.starts_with("system: Be brief.\n\n") && system.len() < 300, "{system}");
    assert!(system.contains(r#"{"The open page":{"title":"Boots"}}"#) && system.contains(r#"{"size":42}"#), "{system}");
}

#[tokio::test]
async fn the_state_tool_sets_keys_and_keeps_the_others() {
    let model = obedient_model().await;
    let host = Setup::agent(&model, "tools: [builtin: state]").start().await;
    let input = run_input(&new_thread(), &[user("u1", calling("update_state", json!({ "changes": { "km/h": 30 } })))]);

    for (mut state, expected) in
        [(json!({ "gear": 2 }), json!({ "gear": 2, "km/h": 30 })), (json!({}), json!({ "km/h": 30 }))]
    {
        let events = host.run(&with(input.clone(), "state", state.clone())).await;
        let patch: json_patch::Patch = serde_json::from_value(events.of("STATE_DELTA")[0]["delta"].clone()).unwrap();
        json_patch::patch(&mut state, &patch).unwrap();
        assert_eq!(state, expected);
    }
    assert!(host.run(&with(input, "state", json!([1]))).await.text().contains("not an object"));
}
