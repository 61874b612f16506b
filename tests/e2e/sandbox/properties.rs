//! Any sequence of chunks, cut at any point, gives a valid stream in all four protocols.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{at_rest, misbehave, saying};
use crate::support::*;

const SEQUENCES: u64 = 16;
const CHUNKS: usize = 8;
const TEXTS: [&str; 7] = ["", "a", "two words\n", "\"\\", "é\u{2028}😀", "data: x\n\n", "```\n![i](u)"];

/// Ids come from a small set, so that sequences are often valid and often not.
fn chunk(random: &mut Rng) -> Value {
    let (text, id) = (random.choice(TEXTS).unwrap(), random.choice(["a", "b", "c"]).unwrap());
    let components = json!([{ "id": "root", "component": "Text", "text": text }]);
    match random.u8(..20) {
        0..4 => json!({ "text": text }),
        4..6 => json!({ "reasoning": text }),
        6..9 => json!({ "tool-call": { "id": id, "name": "f", "arguments": random.choice(["{}", "", "{\"a\":"]) } }),
        9 => json!({ "tool-result": { "call-id": id, "content": text, "is-error": random.bool() } }),
        10 => json!({ "json": { id: text } }),
        11 => json!({ "state": { id: text } }),
        12 => json!({ "state-patch": [{ "op": random.choice(["add", "replace"]), "path": "/a", "value": text }] }),
        13..15 => json!({ "step-started": id }),
        15 => json!({ "step-finished": id }),
        16 => json!({ "surface": { "id": id, "components": components } }),
        17 => json!({ "interrupt": { "id": id, "reason": "tool_call", "tool-call-id": id } }),
        18 => json!({ "custom": [id, [text]] }),
        _ => json!({ "set-header": [id, text] }),
    }
}

/// Holds the stream to what the AI SDK's reader needs, and gives its text and whether it failed.
fn check_ai_sdk(chunks: &[Value]) -> (String, bool) {
    let kinds: Vec<_> = chunks.iter().map(|chunk| chunk["type"].as_str().unwrap()).collect();
    assert_eq!(kinds[0], "start");
    let ends: Vec<_> = (0..kinds.len()).filter(|&at| matches!(kinds[at], "finish" | "error" | "abort")).collect();
    assert_eq!(ends, [kinds.len() - 1]);
    let (mut parts, mut calls, mut in_step) = (HashSet::new(), HashSet::new(), false);
    for (chunk, kind) in chunks.iter().zip(&kinds) {
        let is_in_order = match *kind {
            "text-start" | "reasoning-start" => parts.insert(&chunk["id"]),
            "text-delta" | "reasoning-delta" => parts.contains(&chunk["id"]),
            "text-end" | "reasoning-end" => parts.remove(&chunk["id"]),
            "start-step" => !std::mem::replace(&mut in_step, true),
            // The reader forgets open parts here.
            "finish-step" => std::mem::take(&mut in_step) && parts.is_empty(),
            "tool-input-start" => {
                calls.insert(&chunk["toolCallId"]);
                true
            }
            _ => !kind.starts_with("tool-") || calls.contains(&chunk["toolCallId"]),
        };
        assert!(is_in_order, "{chunk} in {kinds:?}");
    }
    assert!(parts.is_empty() && !in_step, "{kinds:?}");
    let text = chunks.iter().filter(|chunk| chunk["type"] == "text-delta").filter_map(|chunk| chunk["delta"].as_str());
    (text.collect(), kinds.last() == Some(&"error"))
}

/// A renderer fails on a surface that is created twice or used first, and shows none that has no root.
fn check_a2ui(messages: &[Value]) {
    let (mut created, mut rooted) = (HashSet::new(), HashSet::new());
    for message in messages {
        let fields = message.as_object().unwrap();
        assert!(message["version"] == "v0.9" && fields.len() == 2, "{message}");
        let (kind, content) = fields.iter().find(|(key, _)| *key != "version").unwrap();
        let id = content["surfaceId"].as_str().unwrap();
        let is_in_order = match kind.as_str() {
            "createSurface" => created.insert(id),
            // Also sent unprompted, to clear what an earlier request drew.
            "deleteSurface" => {
                created.remove(id);
                rooted.remove(id);
                true
            }
            _ => matches!(kind.as_str(), "updateComponents" | "updateDataModel") && created.contains(id),
        };
        assert!(is_in_order, "{message} in {messages:?}");
        if content["components"].as_array().into_iter().flatten().any(|component| component["id"] == "root") {
            rooted.insert(id);
        }
    }
    assert_eq!(created, rooted, "{messages:?}");
}

async fn holds_in_every_protocol(host: &TestHost, message: &str) -> bool {
    let told = |events: Events| (events.deltas().concat(), events.last()["type"] == "RUN_ERROR");
    let plain = told(host.say(message).await);
    let copilotkit = Stream::new(host.post("/agent/default/run", &saying(message)).await).await;
    assert_eq!(told(copilotkit.finish().await), plain);

    let messages = json!([{ "id": "u", "role": "user", "parts": [{ "type": "text", "text": message }] }]);
    let mut ai_sdk = host.open(&json!({ "id": new_thread(), "trigger": "submit-message", "messages": messages })).await;
    assert_eq!(check_ai_sdk(&ai_sdk.all().await), plain);
    assert!(ai_sdk.raw.ends_with(b"data: [DONE]\n\n"));

    let a2ui = client().get(host.url2("/")).query(&[("message", message)]).send().await.unwrap();
    let a2ui = Stream::new(a2ui).await.all().await;
    check_a2ui(&a2ui);
    assert_eq!(json!(a2ui).to_string().contains("\"Error\""), plain.1, "{a2ui:?}");
    plain.1
}

#[tokio::test]
async fn any_chunks_cut_at_any_point_give_a_valid_stream() {
    let host = misbehave("").start().await;
    let ends = [json!("trap"), json!("close"), json!({ "error": { "code": "denied", "message": "No." } })];
    let mut successes = 0;
    for seed in 0..SEQUENCES {
        let mut random = Rng::with_seed(seed);
        let chunks: Vec<_> = (0..CHUNKS).map(|_| chunk(&mut random)).collect();
        for cut in 0..=CHUNKS {
            let end = if random.bool() { &json!("done") } else { random.choice(&ends).unwrap() };
            let message = format!("chunks {}", Value::from_iter(chunks[..cut].iter().chain([end]).cloned()));
            println!("{message}");
            let has_failed = holds_in_every_protocol(&host, &message).await;
            assert!(has_failed || end == "done");
            successes += u64::from(!has_failed);
        }
    }
    assert!(successes > SEQUENCES, "too few sequences were valid to test much");
    at_rest(&host).await;
}
