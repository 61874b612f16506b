//! Probes, and SIGTERM.

use std::sync::Arc;

use rustix::process::Signal;
use tokio::sync::Semaphore;

use super::status;
use crate::sandbox::{admin_url, misbehave, refusal, saying, under_way};
use crate::support::*;

async fn terminate(host: &TestHost) {
    host.signal(Signal::TERM);
    host.wait_for_log("Draining").await;
}

async fn gated_model() -> (ScriptedModel, Arc<Semaphore>) {
    let gate = Arc::new(Semaphore::new(0));
    let waits_at = gate.clone();
    (ScriptedModel::start(move |_| Script::new().token("a").gate(&waits_at).token("b").finish()).await, gate)
}

#[tokio::test]
async fn probes_answer_on_every_listener_with_no_credentials() {
    let host = super::signed_in().start().await;
    for path in ["/healthz", "/readyz"] {
        for url in [host.url(path), admin_url(&host, path)] {
            assert_eq!(status(url).await, 200);
        }
    }
    assert_eq!(status(admin_url(&host, "/metrics")).await, 401);
}

#[tokio::test]
async fn readiness_follows_the_store_and_liveness_does_not() {
    let host = misbehave("").start().await;
    let database = rusqlite::Connection::open(host.setup.path(".helix/sessions.db")).unwrap();
    for (change, ready) in [("threads RENAME TO lost", 503), ("lost RENAME TO threads", 200)] {
        database.execute_batch(&format!("ALTER TABLE {change}")).unwrap();
        assert_eq!([status(host.url("/readyz")).await, status(host.url("/healthz")).await], [ready, 200]);
    }
}

#[tokio::test]
async fn sigterm_fails_readiness_and_lets_runs_finish() {
    let (model, gate) = gated_model().await;
    let mut host = Setup::agent(&model, "").and("limits: { shutdown-grace: 1h }").start().await;
    let running = under_way(&host, "hi").await;
    terminate(&host).await;
    assert_eq!([status(host.url("/readyz")).await, status(host.url("/healthz")).await], [503, 200]);
    assert_eq!(refusal(host.post("/", &saying("hi")).await).await, (503, "unavailable".into(), Some(1)));
    gate.add_permits(1);
    assert_eq!(running.finish().await.text(), "ab");
    assert!(host.wait_for_exit().await.success());
}

#[tokio::test]
async fn runs_that_outlast_the_grace_get_a_last_event_and_are_stored() {
    let mut host = misbehave("").and("limits: { shutdown-grace: 200ms }").start().await;
    let thread = new_thread();
    let mut running = host.open(&run_input(&thread, &[user("u", "sleep")])).await;
    running.until("TEXT_MESSAGE_CONTENT").await;
    terminate(&host).await;
    assert_eq!(running.finish().await.error(), ("unavailable", "The host is shutting down. Try again."));
    assert!(host.wait_for_exit().await.success());
    host.restart().await;
    let stored = client().get(host.url(&format!("/{thread}/messages"))).send().await.unwrap();
    assert!(stored.text().await.unwrap().contains("sleeping"));
}

#[tokio::test]
async fn queued_calls_are_drained_too() {
    let (model, gate) = gated_model().await;
    let yaml = "limits: { shutdown-grace: 1h }
agents: [{ id: helper, model: { provider: openai, model: m } }]
workflows:
- { id: chat, trigger: { uri: 'agui://127.0.0.1:${PORT}/' }, steps: [target: 'seda://jobs?wait=false'] }
- id: jobs
  trigger: { uri: 'seda://jobs?concurrentConsumers=1' }
  steps: [target: 'agent://helper', log: { message: job done }]
";
    let mut host = Setup::new(yaml).model(&model).start().await;
    assert_eq!([host.say("one").await.text(), host.say("two").await.text()], ["one", "two"]);
    terminate(&host).await;
    gate.add_permits(2);
    assert!(host.wait_for_exit().await.success());
    assert_eq!(host.log().matches("job done").count(), 2);
}

#[tokio::test]
async fn a_second_signal_stops_at_once() {
    let mut host = misbehave("").and("limits: { shutdown-grace: 1h }").start().await;
    let _running = under_way(&host, "sleep").await;
    terminate(&host).await;
    host.signal(Signal::INT);
    assert!(host.wait_for_exit().await.success());
}
