//! `seda://`.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::{transform, with_steps};
use crate::support::*;

const QUEUE: &str =
    "- { id: jobs, trigger: { uri: 'seda://jobs?size=1&concurrentConsumers=1' }, steps: [target: 'agent://helper'] }";

/// Says `a`, and `b` once the gate opens.
async fn gated_model() -> (ScriptedModel, Arc<Semaphore>) {
    let gate = Arc::new(Semaphore::new(0));
    let waits_at = gate.clone();
    (ScriptedModel::start(move |_| Script::new().token("a").gate(&waits_at).token("b").finish()).await, gate)
}

#[tokio::test]
async fn replies_stream_and_a_full_queue_refuses() {
    let (model, gate) = gated_model().await;
    let host = with_steps("[log: { message: arrived }, target: 'seda://jobs']").and(QUEUE).model(&model).start().await;
    let open = async || host.open(&run_input(&new_thread(), &[user("u", "hi")])).await;
    let mut running = open().await;
    running.until("TEXT_MESSAGE_CONTENT").await;
    let waiting = open().await;
    eventually("the second call", async || host.log().matches("arrived").count() == 2).await;

    let refused = host.say("hi").await;
    assert_eq!(refused.error(), ("overloaded", "The queue seda://jobs is full. Try again shortly."));
    assert_eq!(model.requests().len(), 1);
    gate.add_permits(2);
    assert_eq!(running.finish().await.text(), "ab");
    assert_eq!(waiting.finish().await.text(), "ab");
}

#[tokio::test]
async fn a_call_that_does_not_wait_outlives_its_run() {
    let (model, gate) = gated_model().await;
    let steps = format!("[target: 'seda://jobs?wait=false', {}]", transform("'queued'"));
    let queue = QUEUE.replace("'agent://helper'", "'agent://helper', log: { message: done, expression: payload }");
    let host = with_steps(&steps).and(&queue).model(&model).start().await;
    assert_eq!(host.say("hi").await.text(), "queued");
    gate.add_permits(1);
    host.wait_for_log(r#"done "ab""#).await;
    assert_eq!(model.last_messages(), ["user: hi"]);
}

#[tokio::test]
async fn a_reply_that_is_not_read_yet_keeps_no_worker_from_the_one_that_is() {
    let model = ScriptedModel::saying(&["token"; 5000]).await;
    let yaml = "
limits: { deadline: 1m }
agents: [{ id: helper, model: { provider: openai, model: m } }]
pipelines: [{ id: caller, source: '${GUESTS}/grants.wasm', allow: { routes: ['seda://jobs'] } }]
workflows:
- { id: chat, trigger: { uri: 'agui://127.0.0.1:${PORT}/' }, steps: [target: 'wasm://caller'] }";
    let host = Setup::new(yaml).and(QUEUE).model(&model).start().await;
    for first in 0..2 {
        assert_eq!(host.say(&format!(r#"{{"twice": ["seda://jobs", {first}]}}"#)).await.text(), "[25000,25000]");
    }
}
