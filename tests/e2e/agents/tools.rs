//! The loop, and tools that run on the server.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::Semaphore;

use super::{REFUND, agent, calling, obedient_model, offered};
use crate::support::{Script, ScriptedModel, Setup, eventually, new_thread, run_input, user};

#[tokio::test]
async fn a_pipeline_describes_itself_and_text_after_its_call_is_a_new_message() {
    let first = Script::new().token("Looking").tool_call("c1", "order-lookup", json!({ "order": "a-1" })).finish();
    let model = ScriptedModel::playing([first, Script::says(["Found it"])]).await;
    let events = agent(&model, "tools: [target: 'wasm://order-lookup']").start().await.say("Where is it?").await;

    let [before, after] = events.of("TEXT_MESSAGE_START")[..] else { panic!("{events:?}") };
    assert_ne!(before["messageId"], after["messageId"]);
    assert_eq!(events.of("TOOL_CALL_START")[0]["parentMessageId"], before["messageId"]);
    let order =
        r#"{"item":"Lamp","order":"A-1","status":"shipped","total":"$9"}"#.parse::<serde_json::Value>().unwrap();
    assert_eq!(
        events.of("TOOL_CALL_RESULT")[0]["content"].as_str().unwrap().parse::<serde_json::Value>().unwrap(),
        order
    );
    assert_eq!(events.of("ACTIVITY_SNAPSHOT").len(), 1, "the tool's card");
    let tool = &offered(&model)[0];
    assert!(tool["description"].as_str().unwrap().starts_with("Finds an order"));
    assert_eq!(tool["parameters"]["required"], json!(["order"]));
}

#[tokio::test]
async fn failures_and_bad_arguments_go_back_to_the_model() {
    let model = obedient_model().await;
    let host = agent(&model, "tools: [target: 'wasm://order-lookup']").start().await;
    let cases = [
        ("order-lookup", json!({ "order": "Z-9" }), "Error: There is no order Z-9."),
        ("order-lookup", json!({}), "Error: `arguments.order` is required."),
        ("order-lookup", json!({ "order": 1 }), "Error: `arguments.order` must have the type \"string\"."),
        ("order-lookup", json!([]), "Error: `arguments` must have the type \"object\"."),
        ("refund", json!({}), "Error: No tool called `refund` is available."),
    ];
    for (name, arguments, result) in cases {
        assert_eq!(host.say(&calling(name, arguments)).await.text(), result);
    }
}

#[tokio::test]
async fn arguments_that_are_not_json_go_back_too() {
    let call = json!({ "index": 0, "id": "c1", "function": { "name": "refund", "arguments": "{\"order\": " } });
    let model = ScriptedModel::playing([
        Script::new().delta(json!({ "tool_calls": [call] })).finish(),
        Script::says(["Sorry"]),
    ])
    .await;
    let host = agent(&model, &format!("tools: [{{ {REFUND} }}]")).start().await;

    assert_eq!(host.say("hi").await.text(), "Sorry");
    assert!(model.last_messages()[2].contains("not valid JSON") && !host.log().contains("REFUNDING"));
}

#[tokio::test]
async fn many_calls_keep_their_order_and_a_long_result_is_cut() {
    let model = obedient_model().await;
    let host = agent(&model, "tools: [target: 'wasm://echo']").start().await;
    let words = Vec::from_iter((0..20).map(|n| format!("w{n}")));
    let calls = Vec::from_iter(words.iter().map(|word| json!(["echo", { "message": word }])));
    assert_eq!(host.say(&json!(calls).to_string()).await.text(), words.join(" | "));

    let result = host.say(&calling("echo", json!({ "message": "€".repeat(50_000) }))).await.text();
    assert_eq!(result, format!("{}\n[The result was cut after 100000 bytes.]", "€".repeat(33_333)));
}

#[tokio::test]
async fn the_last_step_has_no_tools_and_a_model_that_still_calls_is_stopped() {
    let model = ScriptedModel::start(|_| Script::new().tool_call("c", "refund", json!({})).finish()).await;
    let host = agent(&model, &format!("max-steps: 3, tools: [{{ {REFUND} }}]")).start().await;
    let events = host.say("hi").await;

    assert!(matches!(events.error(), ("budget_exceeded", message) if message.contains("max-steps")));
    let had_tools = model.requests().into_iter().map(|request| request.body.get("tools").is_some());
    assert_eq!(Vec::from_iter(had_tools), [true, true, false]);
    assert_eq!((host.log().matches("REFUNDING").count(), events.of("TOOL_CALL_RESULT").len()), (2, 3));
}

/// `helper` on the obedient model, with the agent `expert` on a model of its own as its tool.
fn team(helper: &ScriptedModel, expert: &ScriptedModel, tool: &str, expert_entry: &str) -> Setup {
    let yaml = format!(
        "providers: [{{ id: own, base-url: '{}' }}]
agents:
- {{ id: helper, model: {{ provider: openai, model: m }}, tools: [{{ target: 'agent://expert', {tool} }}] }}
- {{ id: expert, description: Knows things., model: {{ provider: own, model: e }}, {expert_entry} }}
workflows:
- {{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'agent://helper'] }}",
        expert.base_url
    );
    Setup::new(&yaml).and(super::TARGETS).model(helper)
}

#[tokio::test]
async fn an_agent_as_a_tool_sees_the_conversation_only_if_granted() {
    let (helper, expert) = (obedient_model().await, ScriptedModel::saying(&["4", "2"]).await);
    let ask = calling("expert", json!({ "message": "Why?" }));
    let mut input = run_input(&new_thread(), &[user("u1", "My secret"), user("u2", &*ask)]);
    input["state"] = json!({ "private": true });

    let events = team(&helper, &expert, "", "").start().await.run(&input).await;
    assert_eq!((events.deltas(), expert.last_messages()), (vec!["42"], vec!["user: Why?".into()]));
    assert_eq!(offered(&helper)[0]["description"], "Knows things.");
    assert_eq!(events.last()["usage"].as_array().unwrap().len(), 2, "both models' usage");

    team(&helper, &expert, "transcript: true", "").start().await.run(&input).await.text();
    assert_eq!(expert.last_messages(), ["user: My secret".into(), format!("user: {ask}"), "user: Why?".into()]);
}

#[tokio::test]
async fn an_agent_as_a_tool_cannot_ask_for_approval() {
    let (helper, expert) = (obedient_model().await, obedient_model().await);
    let host = team(&helper, &expert, "", &format!("tools: [{{ {REFUND}, approval: required }}]")).start().await;
    let events = host.say(&calling("expert", json!({ "message": calling("refund", json!({})) }))).await;

    assert!(events.text().contains("needs the user's approval") && !host.log().contains("REFUNDING"));
}

#[tokio::test]
async fn calls_run_side_by_side() {
    let gate = Arc::new(Semaphore::new(0));
    let waits = gate.clone();
    let expert = ScriptedModel::start(move |_| Script::new().gate(&waits).token("ok").finish()).await;
    let helper = obedient_model().await;
    let host = team(&helper, &expert, "", "").start().await;
    let calls = json!([["expert", { "message": "a" }], ["expert", { "message": "b" }]]);
    let stream = host.open(&run_input(&new_thread(), &[user("u1", calls.to_string())])).await;

    eventually("both calls to be open", async || expert.open_replies() == 2).await;
    gate.add_permits(2);
    assert_eq!(stream.finish().await.text(), "ok | ok");
}

#[tokio::test]
async fn a_tool_is_stopped_at_its_timeout_and_when_the_client_leaves() {
    let (helper, expert) = (obedient_model().await, ScriptedModel::start(|_| Script::new().token("Hm").hang()).await);
    let ask = calling("expert", json!({ "message": "a" }));
    let host = team(&helper, &expert, "timeout: 1s", "").start().await;
    assert!(host.say(&ask).await.text().starts_with("Error: The tool did not answer within 1s."));
    eventually("the timed-out call to end", async || expert.open_replies() == 0).await;

    let host = team(&helper, &expert, "", "").start().await;
    let stream = host.open(&run_input(&new_thread(), &[user("u1", ask)])).await;
    eventually("the call to start", async || expert.open_replies() == 1).await;
    drop(stream);
    eventually("the abandoned call to end", async || expert.open_replies() == 0).await;
}

#[tokio::test]
async fn a_call_that_the_token_limit_cut_off_is_not_run() {
    let call = json!({ "index": 0, "id": "c1", "function": { "name": "refund" } });
    let cut_off = json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "length" }] });
    let model = ScriptedModel::playing([Script::new().data(cut_off), Script::says(["Sorry"])]).await;
    let host = agent(&model, &format!("tools: [{{ {REFUND} }}]")).start().await;

    assert_eq!(host.say("hi").await.text(), "Sorry");
    assert!(host.log().contains("cut short") && !host.log().contains("REFUNDING"));
}
