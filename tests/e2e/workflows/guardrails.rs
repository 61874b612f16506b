//! What a step takes out of a message stays out, in later turns too.

use serde_json::{Value, json};

use super::with_steps;
use crate::support::*;

const SECRET: &str = "ada@example.com";
const REDACT_THEN_AGENT: &str = "[target: 'wasm://redact', target: 'agent://helper']";

fn secret_message(id: &str) -> Value {
    user(id, format!("{id}: write to {SECRET}"))
}

#[track_caller]
fn assert_never_saw_the_secret(model: &ScriptedModel) {
    assert!(!model.requests().is_empty());
    assert!(!format!("{:?}", model.requests()).to_lowercase().contains(SECRET), "{:?}", model.last_messages());
}

/// Two turns, in which the client sends the original of the first again.
async fn two_turns(host: &TestHost, thread: &str) {
    let first = host.run(&run_input(thread, &[secret_message("u1")])).await;
    host.run(&run_input(thread, &[secret_message("u1"), first.as_message(), secret_message("u2")])).await.text();
}

#[tokio::test]
async fn the_model_gets_only_redacted_messages_in_every_turn() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let mut host = with_steps(REDACT_THEN_AGENT).model(&model).start().await;
    for thread in [&new_thread(), "1"] {
        two_turns(&host, thread).await;
        let seen = model.last_messages();
        assert!(seen.len() == 3 && seen[0].starts_with("user: u1: write to "), "{seen:?}");
    }
    let thread = new_thread();
    two_turns(&host, &thread).await;
    host.restart().await;
    host.run(&run_input(&thread, &[user("u3", "and now?")])).await.text();
    assert_eq!(model.last_messages().len(), 5);
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_message_that_the_step_never_saw_is_withheld() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = with_steps(REDACT_THEN_AGENT).model(&model).start().await;
    let answer = json!({ "id": "a1", "role": "assistant", "content": "ok" });
    host.run(&run_input(&new_thread(), &[secret_message("u1"), answer, user("u2", "clean")])).await.text();
    assert_eq!(model.last_messages(), ["user: [An earlier message is not available.]", "assistant: ok", "user: clean"]);

    two_turns(&with_steps(REDACT_THEN_AGENT).and("sessions: { store: none }").model(&model).start().await, "1").await;
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_redaction_holds_in_a_turn_that_skips_the_step() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let steps =
        "[choice: [{ when: payload.contains('@'), steps: [target: 'wasm://redact'] }], target: 'agent://helper']";
    let host = with_steps(steps).model(&model).start().await;
    let thread = new_thread();
    let first = host.run(&run_input(&thread, &[secret_message("u1")])).await;
    host.run(&run_input(&thread, &[secret_message("u1"), first.as_message(), user("u2", "clean")])).await.text();
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_redaction_holds_in_a_turn_that_carries_on_without_the_step() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let steps = "
    - choice: [{ when: property('helix.resume') == null, steps: [target: 'wasm://redact'] }]
    - target: agent://helper";
    let host = with_steps(steps).model(&model).start().await;
    let mut input = run_input(&new_thread(), &[secret_message("u1")]);
    host.run(&input).await.text();
    input["resume"] = json!([{ "interruptId": "any", "status": "resolved" }]);
    host.run(&input).await;
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_fallback_agent_does_not_get_what_a_failed_step_was_given() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let setup = with_steps("[target: 'wasm://misbehave', target: 'agent://helper']");
    let host = setup.and("  on-error: [target: 'agent://helper']").model(&model).start().await;
    assert_eq!(host.say(&format!("trap {SECRET}")).await.text(), "ok");
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn each_agent_of_a_chain_sees_its_own_earlier_input() {
    let model = ScriptedModel::start(|request| Script::says([request["model"].as_str().unwrap(), " said"])).await;
    let host = with_steps("[target: 'agent://first', target: 'agent://helper']").model(&model).start().await;
    let thread = new_thread();
    for (id, text) in [("u1", "one"), ("u2", "two")] {
        host.run(&run_input(&thread, &[user(id, text)])).await.text();
    }
    assert_eq!(model.requests()[2].body["messages"][0]["content"], "one");
    assert_eq!(model.last_messages(), ["user: first said", "assistant: m said", "user: first said"]);
}

#[tokio::test]
async fn a_body_that_a_guest_passes_to_a_route_replaces_the_message_too() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = with_steps("[target: 'wasm://shout']").model(&model).start().await;
    let thread = new_thread();
    for (id, text) in [("u1", "one"), ("u2", "two")] {
        host.run(&run_input(&thread, &[user(id, text)])).await.text();
    }
    assert_eq!(model.last_messages(), ["user: ONE", "assistant: ok", "user: TWO"]);
}

#[tokio::test]
async fn a_message_that_a_step_failed_on_is_withheld_from_later_turns() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let screen = "choice: [{ when: payload.startsWith('trap'), steps: [target: 'wasm://misbehave'] }]";
    for before in [String::new(), format!("{}, ", super::transform("payload"))] {
        let host = with_steps(&format!("[{before}{screen}, target: 'agent://helper']")).model(&model).start().await;
        let thread = new_thread();
        host.run(&run_input(&thread, &[user("u1", format!("trap {SECRET}"))])).await.error();
        host.run(&run_input(&thread, &[user("u2", "go on")])).await.text();
        assert_never_saw_the_secret(&model);
    }
}

#[tokio::test]
async fn a_fallback_agent_does_not_get_a_message_that_failed_before_its_guardrail() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let steps =
        "[set-header: { name: N, expression: int(payload) }, target: 'wasm://redact', target: 'agent://helper']";
    let host = with_steps(steps).and("  on-error: [target: 'agent://helper']").model(&model).start().await;
    assert_eq!(host.say(SECRET).await.text(), "ok");
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_message_that_was_left_paused_before_its_guardrail_is_withheld() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let ask = "choice: [{ when: payload.contains('@'), steps: [target: 'wasm://ask'] }]";
    let steps = format!("[{}, {ask}, target: 'wasm://redact', target: 'agent://helper']", super::transform("payload"));
    let host = with_steps(&steps).model(&model).start().await;
    let thread = new_thread();
    assert_eq!(host.run(&run_input(&thread, &[secret_message("u1")])).await.last()["outcome"]["type"], "interrupt");
    host.run(&run_input(&thread, &[user("u2", "never mind")])).await.text();
    assert_never_saw_the_secret(&model);
}

#[tokio::test]
async fn a_withheld_message_is_shown_once_a_second_try_has_passed_it() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let screen =
        "choice: [{ when: \"header('HelixAGUIRunID') == 'failing'\", steps: [transform: { starlang: int(payload) }] }]";
    let host = with_steps(&format!("[{screen}, target: 'agent://helper']")).model(&model).start().await;
    let thread = new_thread();
    let mut failing = run_input(&thread, &[user("u1", "one")]);
    failing["runId"] = "failing".into();
    host.run(&failing).await.error();
    for (id, text) in [("u1", "one"), ("u2", "two")] {
        host.run(&run_input(&thread, &[user(id, text)])).await.text();
    }
    assert_eq!(model.last_messages(), ["user: one", "assistant: ok", "user: two"]);
}
