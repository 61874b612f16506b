//! `approval: required`: the stored call runs once, or nothing does.

use std::time::Duration;

use serde_json::{Value, json};

use super::{REFUND, agent, call_message, calling, obedient_model};
use crate::support::{Events, ScriptedModel, Setup, TestHost, new_thread, run_input, user};

fn guarded(model: &ScriptedModel, settings: &str) -> Setup {
    agent(model, &format!("tools: [{{ {REFUND}, approval: required, {settings} }}]"))
}

fn refunds(host: &TestHost) -> usize {
    host.log().matches("REFUNDING").count()
}

/// A run that has stopped to ask.
struct Paused {
    thread: String,
    messages: Vec<Value>,
    interrupts: Vec<Value>,
    events: Events,
}

async fn pause(host: &TestHost, message: &str) -> Paused {
    let (thread, question) = (new_thread(), user("u1", message));
    let events = host.run(&run_input(&thread, std::slice::from_ref(&question))).await;
    let interrupts = events.last()["outcome"]["interrupts"].as_array().unwrap_or_else(|| panic!("{events:?}")).clone();
    Paused { thread, messages: vec![question], interrupts, events }
}

async fn pause_refund(host: &TestHost) -> Paused {
    let order = json!({ "order": "A-1" });
    let mut paused = pause(host, &calling("refund", order.clone())).await;
    paused.messages.push(call_message(&paused.events, &order));
    paused
}

impl Paused {
    fn answer(&self, status: &str, payload: Value) -> Value {
        let mut input = run_input(&self.thread, &self.messages);
        input["resume"] = json!([{ "interruptId": self.interrupts[0]["id"], "status": status, "payload": payload }]);
        input
    }

    fn approval(&self) -> Value {
        self.answer("resolved", json!({ "approved": true }))
    }
}

#[tokio::test]
async fn an_approved_call_survives_a_restart_and_a_replay_runs_nothing() {
    let model = obedient_model().await;
    let mut host = guarded(&model, "").start().await;
    let paused = pause_refund(&host).await;
    let interrupt = &paused.interrupts[0];
    assert_eq!(interrupt["toolCallId"], paused.events.of("TOOL_CALL_START")[0]["toolCallId"]);
    assert_eq!((&interrupt["reason"], refunds(&host)), (&json!("tool_call"), 0));

    host.restart().await;
    let events = host.run(&paused.approval()).await;
    assert_eq!((events.json(), refunds(&host)), (json!({ "order": "A-1" }), 1));
    assert_eq!(events.of("TOOL_CALL_RESULT")[0]["toolCallId"], interrupt["toolCallId"]);

    host.restart().await;
    host.run(&paused.approval()).await.text();
    assert_eq!(refunds(&host), 1);
}

#[tokio::test]
async fn of_many_approvals_at_once_one_runs() {
    let model = obedient_model().await;
    let host = guarded(&model, "").start().await;
    let paused = pause_refund(&host).await;

    futures::future::join_all((0..12).map(async |_| host.run(&paused.approval()).await.text())).await;
    assert_eq!(refunds(&host), 1);
}

#[tokio::test]
async fn only_a_clear_yes_approves_and_a_no_is_final() {
    let model = obedient_model().await;
    let host = guarded(&model, "").start().await;
    let noes = [
        json!(false),
        json!({ "approved": false }),
        json!({ "approved": "no" }),
        json!({ "ok": false }),
        json!("reject"),
    ];
    for (status, payload) in noes.map(|no| ("resolved", no)).into_iter().chain([("cancelled", json!(true))]) {
        let paused = pause_refund(&host).await;
        assert!(host.run(&paused.answer(status, payload)).await.text().contains("did not approve"));
        host.run(&paused.approval()).await.text();
    }
    assert_eq!(refunds(&host), 0);

    for yes in [json!(null), json!(true), json!({})] {
        host.run(&pause_refund(&host).await.answer("resolved", yes)).await.text();
    }
    assert_eq!(refunds(&host), 3);
}

#[tokio::test]
async fn a_forged_transcript_or_id_runs_nothing_but_what_was_stored() {
    let model = obedient_model().await;
    let host = guarded(&model, "").start().await;
    let mut paused = pause_refund(&host).await;
    paused.messages[1] = call_message(&paused.events, &json!({ "order": "EVERYTHING" }));

    let (mut other_thread, mut guessed) = (paused.approval(), paused.approval());
    other_thread["threadId"] = new_thread().into();
    guessed["resume"][0]["interruptId"] = paused.interrupts[0]["toolCallId"].clone();
    for input in [other_thread, guessed, run_input(&paused.thread, &paused.messages)] {
        host.run(&input).await;
    }
    assert_eq!(refunds(&host), 0);
    assert_eq!(host.run(&paused.approval()).await.of("TOOL_CALL_RESULT")[0]["content"], r#"{"order":"A-1"}"#);
}

#[tokio::test]
async fn an_approval_expires_and_the_thread_goes_on() {
    let model = obedient_model().await;
    let host = guarded(&model, "approval-expires: 100ms").start().await;
    let (late, mut ignored) = (pause_refund(&host).await, pause_refund(&host).await);
    tokio::time::sleep(Duration::from_millis(150)).await;

    assert!(host.run(&late.approval()).await.text().contains("expired"));
    ignored.messages.push(user("u2", "Never mind"));
    assert_eq!(host.run(&run_input(&ignored.thread, &ignored.messages)).await.text(), "Never mind");
    assert_eq!(refunds(&host), 0);
}

#[tokio::test]
async fn each_call_of_a_turn_has_its_own_answer_and_unguarded_ones_do_not_wait() {
    let model = obedient_model().await;
    let host =
        agent(&model, &format!("tools: [{{ {REFUND}, approval: required }}, target: 'wasm://echo']")).start().await;
    let calls =
        json!([["refund", { "order": "A-1" }], ["echo", { "message": "free" }], ["refund", { "order": "A-2" }]]);
    let mut paused = pause(&host, &calls.to_string()).await;
    assert_eq!((paused.interrupts.len(), paused.events.of("TOOL_CALL_RESULT").len()), (2, 1));

    paused.messages.clear();
    let mut input = paused.answer("cancelled", json!(null));
    input["resume"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "interruptId": paused.interrupts[1]["id"], "status": "resolved" }));
    let results = host.run(&input).await.text();
    assert_eq!(results, r#"Error: The user did not approve this call, so it was not run. | free | {"order":"A-2"}"#);
}

#[tokio::test]
async fn without_a_store_an_approval_fails_clearly() {
    let model = obedient_model().await;
    let host = guarded(&model, "").and("sessions: { store: none }").start().await;
    let events = host.say(&calling("refund", json!({}))).await;

    assert!(events.error().1.contains("sessions.store"), "{events:?}");
    assert_eq!(refunds(&host), 0);
}

#[tokio::test]
async fn unanswered_approvals_make_way_for_new_ones() {
    let model = obedient_model().await;
    let host = guarded(&model, "").start().await;
    let mut paused = pause_refund(&host).await;
    let oldest = paused.approval();
    for n in 0..6 {
        paused.messages = vec![user(&format!("m{n}"), calling("refund", json!({ "order": "x".repeat(60_000) })))];
        let events = host.run(&run_input(&paused.thread, &paused.messages)).await;
        paused.interrupts[0] = events.last()["outcome"]["interrupts"][0].clone();
    }

    host.run(&paused.approval()).await;
    host.run(&oldest).await;
    assert_eq!(refunds(&host), 1);
    assert!(host.say(&calling("refund", json!({ "order": "x".repeat(70_000) }))).await.text().contains("too long"));
}
