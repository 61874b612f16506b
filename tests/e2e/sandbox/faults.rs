//! One guest at a time.

use serde_json::json;

use super::{at_rest, metric, misbehave, serving, under_way};
use crate::support::*;

async fn fails_and_leaves_no_trace(host: &TestHost, message: &str, code: &str, words: &str) {
    let events = host.say(message).await;
    let (given, explanation) = events.error();
    assert!(given == code && explanation.contains(words), "{message:.40}: {given}: {explanation}");
    assert!(!explanation.contains("wasm backtrace") && explanation.len() < 2200, "{explanation}");
    at_rest(host).await;
    assert_eq!(host.say("well").await.text(), "well");
}

#[tokio::test]
async fn each_fault_ends_its_own_run_with_one_clear_error() {
    let host = misbehave("limits: { memory: 48MiB, cpu: 2s }").and("limits: { output: 2MiB }").start().await;
    for (message, code, words) in [
        ("trap", "guest_trap", "crashed"),
        ("recurse", "guest_trap", "stack"),
        ("alloc", "memory_limit", "48 MiB"),
        ("spin", "cpu_limit", "limits.cpu"),
        ("flood 65536", "output_limit", "limits.output"),
        ("huge 1048577", "output_limit", "1 MiB"),
        ("huge", "output_limit", "4 MiB"),
        ("close", "invalid_output", "before it was done"),
    ] {
        fails_and_leaves_no_trace(&host, message, code, words).await;
    }
    assert_eq!(host.say("huge 1048576").await.text().len(), 1 << 20);
    assert_eq!(host.say("trap").await.deltas(), ["par"]);
    assert!(metric(&host, "helix_guest_cpu_seconds_total").await >= 2.0);
}

#[tokio::test]
async fn what_the_host_holds_for_a_guest_is_limited() {
    let host = misbehave("").start().await;
    for (command, within, past, code, words) in [
        ("leak handles", 4090, 4098, "memory_limit", "too many handles"),
        ("leak resources", 1024, 1026, "memory_limit", "too many handles"),
        ("leak files", 16, 17, "output_limit", "16 files"),
        ("random", 65_536, 65_537, "guest_trap", "crashed"),
    ] {
        assert_ne!(host.say(&format!("{command} {within}")).await.text(), "");
        fails_and_leaves_no_trace(&host, &format!("{command} {past}"), code, words).await;
    }
}

#[tokio::test]
async fn a_table_grows_to_its_limit_and_no_further() {
    let placeholder = b"\x42\x9e\xd6\x9e\x80\x80\x80\x80\x80\xc0\x00";
    // ref.null func, i32.const 100, table.grow 0, i64.extend_i32_s, nop, nop
    let grow = b"\xd0\x70\x41\xe4\x00\xfc\x0f\x00\xac\x01\x01";
    let mut wasm = built("misbehave");
    let at = memchr::memmem::find(&wasm, placeholder).unwrap();
    wasm[at..][..grow.len()].copy_from_slice(grow);
    let host = serving(&wasm, "").start().await;
    let events = host.say("table").await;
    let size_before_last: usize = events.deltas().concat().split_terminator(',').next_back().unwrap().parse().unwrap();
    assert!((19_901..=20_000).contains(&(size_before_last + 100)), "{size_before_last}");
    fails_and_leaves_no_trace(&host, "table", "memory_limit", "20000 elements").await;
}

/// The guest, with a core module beside it that is instantiated too.
fn with_module(guest: &str, module: &str) -> Vec<u8> {
    let inner =
        wat::parse_str(format!("(component (core module $m {module}) (core instance (instantiate $m)))")).unwrap();
    let length = [inner.len() as u8 | 0x80, (inner.len() >> 7) as u8];
    // A section that holds the first nested component, and one that instantiates it.
    [&built(guest)[..], &[4], &length, &inner, &[5, 4, 1, 0, 0, 0]].concat()
}

#[tokio::test]
async fn the_limit_on_memory_is_for_all_of_a_guests_memories_together() {
    let host = serving(&with_module("misbehave", "(memory 512)"), "limits: { memory: 48MiB }").start().await;
    drop(under_way(&host, "hold 12").await);
    fails_and_leaves_no_trace(&host, "hold 20", "memory_limit", "48 MiB").await;
}

#[tokio::test]
async fn a_guest_is_limited_before_it_is_run_and_after_it_is_done() {
    let spins_at_start = with_module("echo", "(func $spin (loop (br 0))) (start $spin)");
    let host = serving(&spins_at_start, "limits: { cpu: 100ms }").start().await;
    assert_eq!(host.say("hi").await.error().0, "cpu_limit");
    at_rest(&host).await;

    let host = misbehave("").start().await;
    assert_eq!(host.say(r#"chunks [{"text": "a"}, "done", {"sleep": 3600000}]"#).await.text(), "a");
    at_rest(&host).await;
}

#[tokio::test]
async fn a_slot_is_wiped_before_its_next_run() {
    let host = misbehave("").and("limits: { instances: 1 }").start().await;
    for _ in 0..3 {
        host.say("stain").await.text();
        at_rest(&host).await;
        assert_eq!(host.say("stains").await.text(), "0");
        at_rest(&host).await;
    }
}

#[tokio::test]
async fn empty_chunks_count_towards_the_output() {
    let host = misbehave("").and("limits: { output: 8KiB }").start().await;
    fails_and_leaves_no_trace(&host, "flood 0", "output_limit", "limits.output").await;
}

#[tokio::test]
async fn invalid_output_is_named_and_never_sent() {
    let host = misbehave("").start().await;
    let call = json!({ "tool-call": { "id": "c", "name": "f", "arguments": "{}" } });
    for (chunks, words) in [
        (json!([{ "json": "{" }]), "invalid JSON"),
        (json!([{ "state": format!("{}{}", "[".repeat(65), "]".repeat(65)) }]), "64 levels"),
        (json!([{ "state": format!("[{}0]", "0,".repeat(100_000)) }]), "100000 values"),
        (json!([{ "state-patch": json!("x".repeat(50_000)).to_string() }]), "invalid state patch"),
        (json!([{ "state-patch": [{ "op": "remove", "path": "/none" }] }]), "does not apply"),
        (json!([{ "surface": [] }]), "invalid surface"),
        (json!([{ "step-finished": "never begun" }]), "not open"),
        (json!([{ "tool-result": { "call-id": "c", "content": "" } }]), "no open tool call"),
        (json!([call, call]), "twice"),
    ] {
        fails_and_leaves_no_trace(&host, &format!("chunks {chunks}"), "invalid_output", words).await;
    }
    assert_eq!(host.say(r#"chunks [{"text": "a"}, "done", {"text": "b"}, "trap"]"#).await.text(), "a");
}

#[tokio::test]
async fn the_deadline_ends_a_guest_that_only_waits() {
    let host = misbehave("").and("limits: { deadline: 2s }").start().await;
    assert_eq!(host.say("sleep").await.error().0, "deadline");
    at_rest(&host).await;
}

#[tokio::test]
async fn a_client_that_leaves_frees_its_guest_whatever_that_is_doing() {
    let host = misbehave("limits: { cpu: 1h }").start().await;
    for message in ["spin", "sleep", "flood", "hold 32"] {
        let stream = under_way(&host, message).await;
        assert_eq!(metric(&host, "helix_slots_active").await, 1.0);
        drop(stream);
        at_rest(&host).await;
    }
}

#[tokio::test]
async fn a_client_that_leaves_a_relayed_answer_closes_the_silent_model() {
    let model = ScriptedModel::start(|_| Script::new().token("a").hang()).await;
    let host = Setup::agent(&model, "").start().await;
    let stream = under_way(&host, "hi").await;
    super::falls_to(&host, "helix_slots_active", 0.0).await;
    assert_eq!(metric(&host, "helix_runs_active").await, 1.0);
    drop(stream);
    eventually("the model's connection to close", async || model.open_replies() == 0).await;
    at_rest(&host).await;
}

#[tokio::test]
async fn a_guest_cannot_flood_or_forge_the_log() {
    let host = misbehave("").start().await;
    assert_eq!(host.say("log").await.text(), "logged");
    let log = host.log();
    assert_eq!(log.lines().filter(|line| line.contains("pipeline=wasm://misbehave")).count(), 201);
    assert!(log.contains(r"forged\nERROR") && log.contains("printed 0") && !log.contains('\u{1b}'));
    assert!(log.lines().all(|line| line.len() < 4500));
}

#[tokio::test]
async fn a_guest_sees_nothing_of_the_machine_or_of_the_http_request() {
    let host = misbehave("").env("OPENAI_API_KEY", "sk-secret").start().await;
    let request = client().post(host.url("/")).bearer_auth("secret").header("cookie", "a=secret");
    let seen = Stream::new(request.json(&super::saying("snoop")).send().await.unwrap()).await.finish().await.json();
    assert_eq!([&seen["environment"], &seen["arguments"], &seen["folders"]], [0, 0, 0]);
    assert_eq!([&seen["tcp"], &seen["udp"], &seen["dns"]], [false; 3]);
    assert!(!seen.to_string().contains("secret"));
}
