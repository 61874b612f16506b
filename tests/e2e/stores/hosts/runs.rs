//! A run on one host, reached through the other.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::super::fixtures::{Place, key, texts};
use super::super::redis_server::RedisServer;
use super::{Pair, call};
use crate::support::*;

fn asking(thread: &str, text: &str) -> Value {
    let mut input = run_input(thread, &[user(text, text)]);
    input["protocolVersion"] = "1.0".into();
    input
}

/// Starts a run, and reads it up to its first token.
async fn answering(host: &TestHost, thread: &str) -> Stream {
    let mut run = call(host, "run", &asking(thread, "first")).await;
    run.until("TEXT_MESSAGE_CONTENT").await;
    run
}

/// False if the run is refused because its thread is busy.
async fn is_let_in(run: &mut Stream) -> bool {
    let first = run.next().await.unwrap();
    assert!(first["type"] == "RUN_STARTED" || first["code"] == "THREAD_ALREADY_RUNNING", "{first}");
    first["type"] == "RUN_STARTED"
}

async fn rejoin(host: &TestHost, thread: &str) -> Stream {
    call(host, "connect", &run_input(thread, &[])).await
}

async fn stop(host: &TestHost, thread: &str) -> bool {
    let answer: Value = host.post(&format!("/agent/default/stop/{thread}"), &json!({})).await.json().await.unwrap();
    answer["stopped"].as_bool().unwrap()
}

/// Its first answer never ends.
async fn hanging_model() -> ScriptedModel {
    ScriptedModel::playing([Script::new().token("part").hang(), Script::says(["whole"])]).await
}

fn commands(server: &RedisServer) -> u64 {
    let stats: redis::InfoDict = server.query(&["INFO", "stats"]);
    stats.get("total_commands_processed").unwrap()
}

async fn rejoins_with_nothing_missing_or_doubled(store: Place) {
    let (gate, thread) = (Arc::new(Semaphore::new(0)), new_thread());
    let tokens: Vec<_> = (0..6000).map(|n| format!("{n} ")).collect();
    let script = tokens[..3000].iter().fold(Script::new(), |script, token| script.token(token)).gate(&gate);
    let model =
        ScriptedModel::playing([tokens[3000..].iter().fold(script, |it, token| it.token(token)).finish()]).await;
    let hosts = Pair::on(store, || Setup::agent(&model, "")).await;

    drop(answering(&hosts.a, &thread).await);
    let (mut first, mut second) = (rejoin(&hosts.b, &thread).await, rejoin(&hosts.b, &thread).await);
    assert_eq!(first.until("MESSAGES_SNAPSHOT").await["messages"][0]["content"], "first");
    second.until("TEXT_MESSAGE_CONTENT").await;
    gate.add_permits(1);
    for reader in [first, second] {
        assert_eq!(reader.finish().await.text(), tokens.concat());
    }
    let history = rejoin(&hosts.b, &thread).await.finish().await;
    assert_eq!(history.of("MESSAGES_SNAPSHOT")[0]["messages"][1]["content"], tokens.concat());
    let is_released = |server: &RedisServer| server.query::<Vec<String>>(&["KEYS", "*:leases"]).is_empty();
    eventually("the lease to go", async || hosts.store.servers.iter().all(is_released)).await;
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_run_is_rejoined_on_another_host() {
    rejoins_with_nothing_missing_or_doubled(Place::redis().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_run_is_rejoined_through_a_redis_cluster() {
    rejoins_with_nothing_missing_or_doubled(Place::on(RedisServer::cluster().await)).await;
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_reader_on_another_host_keeps_a_silent_run_alive_and_its_thread_busy() {
    let (model, thread) = (hanging_model().await, new_thread());
    let hosts = Pair::start(|| Setup::agent(&model, "").and("limits: { resume-grace: 3s }")).await;
    let run = answering(&hosts.a, &thread).await;
    let mut reader = rejoin(&hosts.b, &thread).await;
    reader.until("TEXT_MESSAGE_CONTENT").await;
    drop(run);
    tokio::time::sleep(Duration::from_secs(8)).await;
    for host in [&hosts.a, &hosts.b] {
        assert!(!is_let_in(&mut call(host, "run", &asking(&thread, "second")).await).await);
    }
    assert_eq!(model.open_replies(), 1);
    drop(reader);
    eventually("the model call to end", async || model.open_replies() == 0).await;
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_run_is_stopped_on_another_host_and_keeps_its_partial_answer() {
    let (model, thread) = (hanging_model().await, new_thread());
    let hosts = Pair::start(|| Setup::agent(&model, "")).await;
    let run = answering(&hosts.a, &thread).await;
    assert!(!stop(&hosts.b, &new_thread()).await);
    let asked = Instant::now();
    assert!(stop(&hosts.b, &thread).await);
    assert_eq!(run.finish().await.last()["outcome"]["type"], "cancelled");
    println!("stopped in {:?}", asked.elapsed());
    eventually("the model call to end", async || model.open_replies() == 0).await;
    assert!(!stop(&hosts.b, &thread).await);
    assert_eq!(texts(&*hosts.store.open().await, &key("", &thread)).await, ["first", "part"]);
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_new_run_replaces_one_that_nobody_reads_on_another_host() {
    let (model, thread) = (hanging_model().await, new_thread());
    let hosts = Pair::start(|| Setup::agent(&model, "")).await;
    drop(answering(&hosts.a, &thread).await);
    let is_answered = async || {
        let mut run = call(&hosts.b, "run", &asking(&thread, "second")).await;
        is_let_in(&mut run).await && run.finish().await.text() == "whole"
    };
    eventually("the first host to miss its reader", is_answered).await;
    assert_eq!(model.last_messages(), ["user: first", "assistant: part", "user: second"]);
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn of_two_runs_that_race_for_a_thread_one_gets_it() {
    let model = ScriptedModel::start(|_| Script::new().token("part").hang()).await;
    let hosts = Pair::start(|| Setup::agent(&model, "")).await;
    for _ in 0..20 {
        let input = asking(&new_thread(), "first");
        let (mut a, mut b) = tokio::join!(call(&hosts.a, "run", &input), call(&hosts.b, "run", &input));
        assert_ne!(is_let_in(&mut a).await, is_let_in(&mut b).await);
    }
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn when_a_host_dies_its_readers_are_told_and_its_threads_are_free() {
    let model = ScriptedModel::start(|request| match request.to_string().contains("second") {
        true => Script::says(["whole"]),
        false => Script::new().token("part").hang(),
    })
    .await;
    let mut hosts = Pair::start(|| Setup::agent(&model, "")).await;
    let [followed, reloaded, retried] = [(); 3].map(|()| new_thread());
    let _runs = futures::future::join_all([&followed, &reloaded, &retried].map(|it| answering(&hosts.a, it))).await;
    let mut reader = rejoin(&hosts.b, &followed).await;
    reader.until("TEXT_MESSAGE_CONTENT").await;

    hosts.a.kill();
    let killed = Instant::now();
    let retry = async { call(&hosts.b, "run", &asking(&retried, "second")).await.finish().await };
    let (read, retry) = tokio::join!(reader.finish(), retry);
    println!("told and free after {:?}", killed.elapsed());
    assert_eq!((read.deltas(), read.error().0, retry.text().as_str()), (vec!["part"], "unavailable", "whole"));
    assert_eq!(rejoin(&hosts.b, &reloaded).await.finish().await.error().0, "unavailable");
    assert_eq!(rejoin(&hosts.b, &reloaded).await.all().await, Vec::<Value>::new());
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn tokens_neither_wait_for_the_store_nor_cost_it_commands() {
    let (gate, thread) = (Arc::new(Semaphore::new(0)), new_thread());
    let paced = (0..500).fold(Script::new(), |script, _| script.token("a").wait(Duration::from_millis(1)));
    let model = ScriptedModel::playing([paced.token("b").gate(&gate).token("c").gate(&gate).finish()]).await;
    let mut hosts = Pair::start(|| Setup::agent(&model, "")).await;
    let mut run = answering(&hosts.a, &thread).await;
    let before = commands(&hosts.store.servers[0]);
    while run.until("TEXT_MESSAGE_CONTENT").await["delta"] != "b" {}
    assert!(commands(&hosts.store.servers[0]) - before < 250);

    let mut reader = rejoin(&hosts.b, &thread).await;
    reader.until("TEXT_MESSAGE_CONTENT").await;
    hosts.store.servers[0].kill();
    gate.add_permits(1);
    assert_eq!(run.until("TEXT_MESSAGE_CONTENT").await["delta"], "c");
    gate.add_permits(1);
    for stream in [run, reader] {
        assert_eq!(stream.finish().await.error().0, "store_error");
    }
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn an_approval_raced_on_both_hosts_runs_once() {
    let is_tool = |request: &Value| request["model"] == "tool";
    let model = ScriptedModel::start(move |request| {
        match !is_tool(request) && request["messages"].as_array().unwrap().last().unwrap()["role"] == "user" {
            true => Script::new().tool_call("call", "refund", json!({ "message": "A-1" })).finish(),
            false => Script::says(["done"]),
        }
    })
    .await;
    let yaml = "
agents:
  - { id: refund, type: react, model: { provider: openai, model: tool } }
  - id: helper
    type: react
    model: { provider: openai, model: m }
    tools: [{ target: 'agent://refund', approval: required }]
workflows: [{ id: chat, trigger: { uri: 'agui://127.0.0.1:${PORT}/' }, steps: [target: 'agent://helper'] }]";
    let hosts = Pair::start(|| Setup::new(yaml).model(&model)).await;
    for round in 1..=20 {
        let thread = new_thread();
        let paused = hosts.a.run(&asking(&thread, "refund it")).await;
        let mut approval = run_input(&thread, &[]);
        let interrupt = &paused.last()["outcome"]["interrupts"][0]["id"];
        approval["resume"] =
            json!([{ "interruptId": interrupt, "status": "resolved", "payload": { "approved": true } }]);
        tokio::join!(hosts.a.run(&approval), hosts.b.run(&approval));
        assert_eq!(model.requests().iter().filter(|request| is_tool(&request.body)).count(), round);
    }
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_thread_deleted_on_another_host_is_not_brought_back_by_its_run() {
    let (model, thread) =
        (ScriptedModel::playing([Script::says(["whole"]), Script::new().token("part").hang()]).await, new_thread());
    let hosts = Pair::start(|| Setup::agent(&model, "")).await;
    hosts.a.run(&asking(&thread, "before")).await;
    let run = answering(&hosts.a, &thread).await;
    let deleted = client().delete(hosts.b.url(&format!("/threads/{thread}"))).json(&json!({ "agentId": "default" }));
    assert_eq!(deleted.send().await.unwrap().status(), 200);
    run.finish().await;
    assert_eq!(texts(&*hosts.store.open().await, &key("", &thread)).await, [""; 0]);
}
