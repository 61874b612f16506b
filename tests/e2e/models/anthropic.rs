//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{KEY, agent_on, at, reasoning, send, with_files};
use crate::support::{Script, ScriptedModel, TestHost, user};

fn event(script: Script, event: Value) -> Script {
    script.raw(format!("event: {}\n", event["type"].as_str().unwrap())).data(event)
}

/// Each block is its start, then its deltas.
fn begun(blocks: &[&[Value]]) -> Script {
    let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 1 });
    let mut script = event(Script::new(), json!({ "type": "message_start", "message": { "usage": usage } }));
    for (index, block) in blocks.iter().enumerate() {
        script = event(script, json!({ "type": "content_block_start", "index": index, "content_block": block[0] }));
        script = event(event(script, json!({ "type": "ping" })), json!({ "type": "not_yet_invented" }));
        for delta in &block[1..] {
            script = event(script, json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        }
        script = event(script, json!({ "type": "content_block_stop", "index": index }));
    }
    script
}

fn ended(script: Script, reason: &str) -> Script {
    let delta = json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 9 } });
    event(event(script, delta), json!({ "type": "message_stop" }))
}

fn text(text: &str) -> [Value; 2] {
    [json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text })]
}

fn says(words: &str) -> Script {
    ended(begun(&[&text(words)]), "end_turn")
}

async fn host_on(model: &ScriptedModel, provider: &str) -> TestHost {
    agent_on(&format!("type: anthropic, {}, {provider}", at(model)), "", "system-prompt: Be brief.").start().await
}

#[tokio::test]
async fn thinking_text_and_calls_go_back_in_order_with_the_results_in_one_message() {
    let thinking = [
        json!({ "type": "thinking", "thinking": "" }),
        json!({ "type": "thinking_delta", "thinking": "Hm." }),
        json!({ "type": "signature_delta", "signature": "c2ln" }),
    ];
    let redacted = json!({ "type": "redacted_thinking", "data": "eHl6" });
    let call = [
        json!({ "type": "tool_use", "id": "t1", "name": "echo", "input": {} }),
        json!({ "type": "input_json_delta", "partial_json": "{\"a\"" }),
        json!({ "type": "input_json_delta", "partial_json": ":1}" }),
    ];
    let bare_call = [json!({ "type": "tool_use", "id": "t2", "name": "missing" })];
    let first = begun(&[&thinking, std::slice::from_ref(&redacted), &text("Looking"), &call, &bare_call]);
    let model = ScriptedModel::playing([ended(first, "tool_use"), says("Found it")]).await;
    let events = host_on(&model, "").await.say("hi").await;

    assert_eq!((reasoning(&events), events.deltas()), ("Hm.".into(), vec!["Looking", "Found it"]));
    assert_eq!(
        (&events.last()["usage"][0]["inputTokens"], &events.last()["usage"][0]["outputTokens"]),
        (&json!(210), &json!(18))
    );
    let request = &model.requests()[1];
    assert_eq!(request.uri, "/v1/messages");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(request.headers["anthropic-version"], "2026-10-21");
    let expected = json!({
        "model": "m", "max_tokens": 8192, "stream": true, "system": "Be brief.",
        "tools": [{ "name": "echo", "description": "", "input_schema": { "type": "object", "properties": {} } }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "hi" }] },
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "Hm.", "signature": "c2ln" },
                redacted,
                { "type": "text", "text": "Looking" },
                { "type": "tool_use", "id": "t1", "name": "echo", "input": { "a": 1 } },
                { "type": "tool_use", "id": "t2", "name": "missing", "input": {} },
            ] },
            { "role": "user", "content": [
                { "type": "tool_result", "tool_use_id": "t1", "content": "{\"a\":1}" },
                { "type": "tool_result", "tool_use_id": "t2", "content": "No tool called `missing` is available.", "is_error": true },
            ] },
        ],
    });
    assert_eq!(request.body, expected);
}

#[tokio::test]
async fn an_older_gateway_gets_the_headers_that_it_expects() {
    let model = ScriptedModel::playing([says("ok")]).await;
    let headers = "headers: { x-api-key: older-key, anthropic-version: '2023-06-01', authorization: '' }";

    assert_eq!(host_on(&model, headers).await.say("hi").await.text(), "ok");
    let headers = &model.requests()[0].headers;
    let sent = ["x-api-key", "anthropic-version", "authorization"]
        .map(|name| headers.get(name).map(|it| it.to_str().unwrap()));
    assert_eq!(sent, [Some("older-key"), Some("2023-06-01"), None]);
}

#[tokio::test]
async fn the_user_opens_the_conversation_speakers_alternate_and_no_text_is_blank() {
    let model = ScriptedModel::playing([says("ok"), says("ok")]).await;
    let host = host_on(&model, "").await;
    let greeting = json!({ "id": "a0", "role": "assistant", "content": "Welcome" });
    send(&host, &[greeting, user("u0", " "), with_files(&["image/png"])]).await.text();
    send(&host, &[with_files(&["audio/wav"])]).await.text();

    let text = |text| json!({ "type": "text", "text": text });
    let picture = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAEC" } });
    let expected = json!([
        { "role": "user", "content": [text("(no message)")] },
        { "role": "assistant", "content": [text("Welcome")] },
        { "role": "user", "content": [text("Look"), picture] },
    ]);
    assert_eq!(model.requests()[0].body["messages"], expected);
    assert!(model.last_messages()[0].contains("(audio/wav), which you cannot open"));
}

#[tokio::test]
async fn an_overload_is_retried_only_before_output() {
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
    let model = ScriptedModel::playing([
        Script::status(529, &overloaded).header("retry-after-ms", "1"),
        event(begun(&[]), overloaded.clone()),
        event(begun(&[&text("par")]), overloaded),
    ])
    .await;
    let events = host_on(&model, "retries: 5").await.say("hi").await;

    assert_eq!((events.deltas(), events.error().0, model.requests().len()), (vec!["par"], "model_error", 3));
}
