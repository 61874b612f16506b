//! Chat Completions, as each known server speaks it.

use serde_json::{Value, json};

use super::{KEY, agent_on, at, host_on, reasoning, send, with_files};
use crate::support::{Script, ScriptedModel, Setup};

fn calls(deltas: impl IntoIterator<Item = Value>) -> Script {
    deltas.into_iter().fold(Script::new(), |script, call| script.delta(json!({ "tool_calls": [call] }))).finish()
}

fn refusal(status: u16, message: &str) -> Script {
    Script::status(status, &json!({ "error": { "message": message, "code": status } }))
}

#[tokio::test]
async fn a_plain_request_has_no_optional_field() {
    let model = ScriptedModel::saying(&["Hel", "lo"]).await;
    let events = Setup::agent(&model, "system-prompt: Be brief.").start().await.say("hi").await;

    assert_eq!(events.deltas(), ["Hel", "lo"]);
    let usage = json!([{ "provider": "openai", "model": "m", "inputTokens": 7, "outputTokens": 3, "totalTokens": 10 }]);
    assert_eq!(events.last()["usage"], usage);
    let request = &model.requests()[0];
    assert_eq!(request.uri, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], "Bearer test-key");
    let messages = json!([{ "role": "system", "content": "Be brief." }, { "role": "user", "content": "hi" }]);
    let body =
        json!({ "model": "m", "messages": messages, "stream": true, "stream_options": { "include_usage": true } });
    assert_eq!(request.body, body);
}

#[tokio::test]
async fn events_that_differ_only_in_their_text_keep_all_else_that_they_hold() {
    let deltas = ["a", "b"].map(|text| json!({ "content": text, "refusal": "!" })).into_iter();
    let deltas = deltas.chain(["c", "\"d\""].map(|text| json!({ "content": text })));
    let model = ScriptedModel::playing([deltas.fold(Script::new(), Script::delta).finish()]).await;
    assert_eq!(host_on(&model).await.say("hi").await.deltas(), ["a", "!", "b", "!", "c", "\"d\""]);
}

#[tokio::test]
async fn options_reach_the_server_and_the_limit_has_the_name_that_ollama_reads() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let options =
        "temperature: 0.5, max-tokens: 9, extra-body: { top_p: 1, stream_options: null }, headers: { x-team: b }";
    agent_on(&at(&model), options, "").start().await.say("hi").await.text();

    let request = &model.requests()[0];
    let sent = ["temperature", "max_tokens", "top_p", "max_completion_tokens", "stream_options"]
        .map(|key| request.body.get(key));
    assert_eq!(sent, [Some(&json!(0.5)), Some(&json!(9)), Some(&json!(1)), None, None]);
    assert_eq!(request.headers["x-team"], "b");
}

#[tokio::test]
async fn a_server_that_refuses_max_tokens_gets_the_newer_name_from_then_on() {
    let model = ScriptedModel::start(|request| match request.get("max_tokens") {
        Some(_) => refusal(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        None => Script::says(["ok"]),
    })
    .await;
    let host = agent_on(&at(&model), "max-tokens: 9", "").start().await;

    assert_eq!([host.say("one").await.text(), host.say("two").await.text()], ["ok", "ok"]);
    let limits = model.requests().into_iter().map(|request| request.body["max_completion_tokens"].as_u64());
    assert_eq!(Vec::from_iter(limits), [None, Some(9), Some(9)]);
}

#[tokio::test]
async fn a_description_that_the_server_finds_too_long_moves_to_the_system_prompt() {
    let too_long = refusal(400, "Invalid 'tools[0].function.description': string too long.");
    let model = ScriptedModel::playing([too_long, Script::says(["ok"])]).await;
    let description = "word ".repeat(300) + "end";
    let host =
        Setup::agent(&model, &format!("tools: [{{ builtin: state, description: {description} }}]")).start().await;

    assert_eq!(host.say("hi").await.text(), "ok");
    assert!(model.last_messages()[0].ends_with(&description));
    assert_eq!(model.requests()[1].body["tools"][0]["function"]["description"], "See the system prompt.");
}

#[tokio::test]
async fn azure_keeps_its_query_takes_its_own_header_and_sends_empty_chunks() {
    let script = Script::new()
        .data(json!({ "id": "", "choices": [], "prompt_filter_results": [] }))
        .data(json!({ "choices": [{ "index": 0, "content_filter_results": {}, "finish_reason": null }] }))
        .token("ok");
    let model = ScriptedModel::playing([script.finish()]).await;
    let base = format!("base-url: '{}/deployments/d/?api-version=2024-10-21'", model.base_url);

    assert_eq!(agent_on(&base, "max-tokens: 9", "").start().await.say("hi").await.text(), "ok");
    let request = &model.requests()[0];
    assert_eq!(request.uri, "/v1/deployments/d/chat/completions?api-version=2024-10-21");
    assert_eq!((request.headers["api-key"].to_str().unwrap(), request.headers.get("authorization")), (KEY, None));
    assert_eq!(request.body["max_completion_tokens"], 9);
}

#[tokio::test]
async fn thinking_under_either_name_nulls_and_refusals_are_read() {
    let script = Script::new()
        .delta(json!({ "role": "assistant", "content": null, "tool_calls": null }))
        .delta(json!({ "reasoning": "a", "content": "" }))
        .delta(json!({ "reasoning_content": "b" }))
        .delta(json!({ "reasoning": "c", "reasoning_content": "c" }))
        .raw(": keep-alive\r\n\r\ndata:{\"choices\":[{\"delta\":{\"refusal\":\"I can")
        .wait(std::time::Duration::from_millis(20))
        .raw("not.\"},\"finish_reason\":\"something_new\"}],\"error\":null}");
    let model = ScriptedModel::playing([script]).await;
    let events = host_on(&model).await.say("hi").await;

    assert_eq!((reasoning(&events), events.text()), ("abc".into(), "I cannot.".into()));
    assert_eq!(events.last().get("usage"), None, "the server counted nothing");
}

#[tokio::test]
async fn interleaved_calls_stream_and_go_back_with_their_results() {
    let first = calls([
        json!({ "index": 0, "id": "c1", "type": "function", "function": { "name": "echo", "arguments": "" } }),
        json!({ "index": 1, "id": "c2", "function": { "name": "echo" } }),
        json!({ "index": 0, "function": { "arguments": "{\"a\":" } }),
        json!({ "index": 0, "id": "", "function": { "name": null, "arguments": "1}" } }),
    ]);
    let model = ScriptedModel::playing([first, Script::says(["done"])]).await;
    let events = host_on(&model).await.say("hi").await;

    let pieces = Vec::from_iter(events.of("TOOL_CALL_ARGS").iter().map(|event| event["delta"].as_str().unwrap()));
    assert_eq!(pieces, ["{\"a\":", "1}", "{}"]);
    assert_eq!(events.last()["usage"][0]["totalTokens"], 20);
    let call =
        |id, arguments| json!({ "type": "function", "id": id, "function": { "name": "echo", "arguments": arguments } });
    let request = &model.requests()[1].body;
    let expected = json!([
        { "role": "user", "content": "hi" },
        { "role": "assistant", "content": null, "tool_calls": [call("c1", "{\"a\":1}"), call("c2", "{}")] },
        { "role": "tool", "tool_call_id": "c1", "content": "{\"a\":1}" },
        { "role": "tool", "tool_call_id": "c2", "content": "{}" },
    ]);
    assert_eq!(request["messages"], expected);
    let echo = json!({ "name": "echo", "description": "", "parameters": { "type": "object", "properties": {} } });
    assert_eq!(request["tools"], json!([{ "type": "function", "function": echo }]));
}

#[tokio::test]
async fn gemini_calls_have_no_index_end_with_stop_and_keep_their_signature() {
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let first = calls([
        json!({ "id": "c1", "function": { "name": "echo", "arguments": "{\"a\":" }, "extra_content": signature }),
        json!({ "function": { "arguments": "1}" } }),
        json!({ "id": "c2", "function": { "name": "echo", "arguments": "{\"a\":2}" } }),
    ]);
    let model = ScriptedModel::playing([first, Script::says(["done"])]).await;

    assert_eq!(host_on(&model).await.say("hi").await.text(), "done");
    assert_eq!(model.last_messages()[2..], ["tool: {\"a\":1}", "tool: {\"a\":2}"]);
    let sent = &model.requests()[1].body["messages"][1]["tool_calls"];
    assert_eq!((&sent[0]["extra_content"], sent[1].get("extra_content")), (&signature, None));
}

#[tokio::test]
async fn calls_with_a_repeated_index_or_id_or_with_none_are_kept_apart() {
    let call =
        |id: Value, n: u8| json!({ "index": 0, "id": id, "function": { "name": "echo", "arguments": { "n": n } } });
    let turns = [
        calls([call(json!("a"), 1), call(json!("b"), 2)]),
        calls([call(json!("a"), 3)]),
        calls([call(json!(null), 4)]),
    ];
    let model = ScriptedModel::playing(turns.into_iter().chain([Script::says(["done"])])).await;
    let events = host_on(&model).await.say("hi").await;

    let results = events.of("TOOL_CALL_RESULT");
    let ids: std::collections::HashSet<_> =
        results.iter().map(|result| result["toolCallId"].as_str().unwrap()).collect();
    assert_eq!(ids.len(), 4);
    let contents = Vec::from_iter(results.iter().map(|result| result["content"].as_str().unwrap()));
    assert_eq!(contents, ["{\"n\":1}", "{\"n\":2}", "{\"n\":3}", "{\"n\":4}"]);
}

#[tokio::test]
async fn pictures_and_sound_go_as_parts_and_other_formats_as_a_note() {
    let model = ScriptedModel::saying(&["ok"]).await;
    send(&host_on(&model).await, &[with_files(&["image/png"])]).await.text();
    send(&host_on(&model).await, &[with_files(&["audio/mpeg"])]).await.text();
    send(&host_on(&model).await, &[with_files(&["image/heif"])]).await.text();

    let sent = Vec::from_iter(model.requests().iter().map(|request| request.body["messages"][0]["content"].clone()));
    assert_eq!(sent[0][1], json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAEC" } }));
    assert_eq!(sent[1][1], json!({ "type": "input_audio", "input_audio": { "data": "AAEC", "format": "mp3" } }));
    assert!(sent[2].as_str().unwrap().contains("(image/heif), which you cannot open"), "{}", sent[2]);
}

#[tokio::test]
async fn a_server_that_refuses_links_or_pictures_is_asked_again_without_them() {
    let ollama = refusal(400, "image URLs are not currently supported, please use base64 encoded data instead");
    let llama_cpp = refusal(500, "image input is not supported");
    let model = ScriptedModel::playing([ollama, llama_cpp, Script::says(["ok"])]).await;
    let mut message = with_files(&["image/png"]);
    let link = json!({ "type": "image", "source": { "type": "url", "value": "https://example.com/a.png" } });
    message["content"].as_array_mut().unwrap().push(link);

    assert_eq!(send(&host_on(&model).await, &[message]).await.text(), "ok");
    let pictures = model.requests().into_iter().map(|request| request.body.to_string().matches("\"url\":").count());
    assert_eq!(Vec::from_iter(pictures), [2, 1, 0]);
}

#[tokio::test]
async fn refusals_that_no_retry_cures_are_explained_at_once() {
    let too_long = json!({ "error": { "code": 400, "type": "exceed_context_size_error", "message": "too big" } });
    let vllm = refusal(400, "\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set");
    let model = ScriptedModel::playing([Script::status(400, &too_long), vllm]).await;
    let host = host_on(&model).await;

    assert!(host.say("hi").await.error().1.contains("too long for the model"));
    assert!(host.say("hi").await.error().1.contains("does not take tools"));
    host.wait_for_log("--enable-auto-tool-choice").await;
    assert_eq!(model.requests().len(), 2);
}
