//! Many guests at once.

use super::{at_rest, metric, neighbours, refusal, saying, serving, start_after, under_way};
use crate::support::*;

async fn good_answers(host: &TestHost, message: &str) -> String {
    Stream::new(host.post("/good", &saying(message)).await).await.finish().await.text()
}

/// Opens runs of `bad` until one is refused, with a 503.
async fn fill(host: &TestHost, message: &str) -> Vec<Stream> {
    let mut held = Vec::new();
    loop {
        let response = host.post("/", &saying(message)).await;
        if response.status() != 200 {
            assert_eq!(refusal(response).await, (503, "overloaded".into(), Some(1)));
            return held;
        }
        let mut stream = Stream::new(response).await;
        stream.until("TEXT_MESSAGE_CONTENT").await;
        held.push(stream);
    }
}

#[tokio::test]
async fn one_pipeline_gets_most_of_the_slots_and_never_all() {
    let host = neighbours("instances: 64").start().await;
    let held = fill(&host, "sleep").await;
    assert_eq!(held.len(), 57);
    assert_eq!(good_answers(&host, "sleep 1").await, "sleepingawake");
    drop(held);
    at_rest(&host).await;
}

#[tokio::test]
async fn a_composed_guest_takes_a_slot_for_each_stack_that_it_could_hold() {
    // Sections can be joined end to end. This adds an inner component with as many tables as a Rust guest.
    let inner = format!("(core module $m (table 1 funcref)) {}", "(core instance (instantiate $m))".repeat(2));
    let added = wat::parse_str(format!("(component (component {inner}) (instance (instantiate 0)))")).unwrap();
    let setup = || serving(&[&built("misbehave"), &added[8..]].concat(), "");
    assert!(setup().and("limits: { instances: 1 }").mistake().await.contains("needs 2 slots"));
    let host = setup().start().await;
    let held = under_way(&host, "sleep").await;
    assert_eq!(metric(&host, "helix_slots_active").await, 2.0);
    drop(held);
    at_rest(&host).await;
}

#[tokio::test]
async fn one_pipeline_gets_most_of_the_runs_and_never_all() {
    let host = neighbours("runs: 40").start().await;
    let held = fill(&host, "sleep").await;
    assert_eq!(held.len(), 38);
    let as_another = |path| client().post(host.url(path)).header("x-forwarded-for", "192.0.2.1").json(&saying("hi"));
    assert_eq!(as_another("/").send().await.unwrap().status(), 503);
    assert_eq!(Stream::new(as_another("/good").send().await.unwrap()).await.finish().await.text(), "hi");
}

#[tokio::test]
async fn all_guests_share_one_budget_of_memory_that_large_ones_cannot_empty() {
    let host = neighbours("total-memory: 128MiB").start().await;
    let held = [under_way(&host, "hold 40").await, under_way(&host, "hold 40").await];
    let refused = host.say("hold 40").await;
    assert!(refused.error().0 == "memory_limit" && refused.error().1.contains("total-memory"));
    assert!((80.0..96.0).contains(&(metric(&host, "helix_guest_memory_bytes").await / 1048576.0)));
    assert_eq!(good_answers(&host, "huge 1000000").await.len(), 1_000_000);
    drop(held);
    at_rest(&host).await;
}

#[tokio::test]
async fn guests_that_spin_hold_up_neither_light_nor_heavy_neighbours() {
    let host = neighbours("cpu: 1h").start().await;
    let held = futures::future::join_all((0..8).map(|_| under_way(&host, "spin"))).await;
    assert_eq!(good_answers(&host, "hi").await, "hi");
    assert_eq!(good_answers(&host, "burn 30").await, "burnt");
    drop(held);
    at_rest(&host).await;
}

#[tokio::test]
async fn a_nested_call_that_finds_no_slot_fails_and_does_not_deadlock() {
    let call = Script::new().tool_call("c", "misbehave", serde_json::json!({ "message": "hi" })).finish();
    let model = ScriptedModel::playing([call, Script::says(["sorry"])]).await;
    let host = Setup::agent(&model, "tools: [{ target: 'direct://misbehave' }]")
        .and(
            "- { id: tool, description: A tool, trigger: { uri: 'direct://misbehave' }, steps: [target: 'wasm://it'] }",
        )
        .and("pipelines: [{ id: it, source: '${GUESTS}/misbehave.wasm' }]\nlimits: { instances: 1 }");
    let host = host.start().await;
    assert_eq!(host.say("hi").await.text(), "sorry");
    assert!(model.last_messages().last().unwrap().contains("no room"), "{:?}", model.last_messages());
    at_rest(&host).await;
}

#[tokio::test]
async fn an_impossible_size_is_refused_by_name() {
    assert!(neighbours("instances: 4000000000").mistake().await.contains("vm.max_map_count"));
    assert!(neighbours("runs: 4000000000").mistake().await.contains("ulimit -n"));
    assert!(neighbours("total-memory: 1MiB").mistake().await.contains("at least 2MiB"));
}

#[tokio::test]
async fn with_no_address_space_for_a_pool_guests_still_run_and_are_limited() {
    let host = start_after("ulimit -v 100000000", neighbours("instances: 64, memory: 16MiB")).await;
    assert!(host.log().contains("address space for a pool was refused"));
    assert_eq!(host.say("alloc").await.error().0, "memory_limit");
    assert_eq!(good_answers(&host, "hi").await, "hi");
}
