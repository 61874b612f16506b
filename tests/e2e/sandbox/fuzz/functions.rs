//! Parsers that a test can call.

use fastrand::Rng;
use helix_wasm_host::attachments::file_from_url;
use helix_wasm_host::config::Config;
use helix_wasm_host::deploy::Source;
use helix_wasm_host::expression::Transform;
use helix_wasm_host::protocol::{agui, aisdk, copilotkit};
use helix_wasm_host::settings::{Expanded, Located, TargetUri, Text, Trigger};
use helix_wasm_host::surface::{Action, ImageGuard, MediaPolicy, surface_from_model};
use helix_wasm_host::telemetry::SpanContext;
use serde_json::{Value, json};

use super::{mutate, rounds};

/// `target` says whether it accepted the input, which it must for the example.
fn fuzz(example: &str, target: impl Fn(&str) -> bool + std::panic::RefUnwindSafe) {
    assert!(target(example), "the example is refused");
    for seed in 0..rounds() {
        let input = mutate(example, &mut Rng::with_seed(seed));
        assert!(std::panic::catch_unwind(|| target(&input)).is_ok(), "failed on {input:?}");
    }
}

fn conversation() -> Value {
    let image = json!({ "type": "image", "source": { "type": "data", "mimeType": "image/png", "value": "iVBORw0K" } });
    json!({
        "threadId": "t", "runId": "r", "state": { "a": [1] }, "context": [{ "description": "d", "value": "v" }],
        "tools": [{ "name": "f", "description": "d", "parameters": { "type": "object" } }],
        "resume": [{ "interruptId": "i", "status": "resolved", "payload": true }], "forwardedProps": { "a": 1 },
        "messages": [
            { "id": "1", "role": "user", "content": [{ "type": "text", "text": "hi" }, image] },
            { "id": "2", "role": "assistant", "toolCalls": [{ "id": "c", "function": { "name": "f", "arguments": "{}" } }] },
            { "id": "3", "role": "tool", "toolCallId": "c", "content": "done" },
        ],
    })
}

#[test]
fn chat_requests() {
    fuzz(&conversation().to_string(), |body| agui::decode(body.as_bytes()).is_ok());
    let envelope = json!({ "method": "agent/run", "params": { "agentId": "default" }, "body": conversation() });
    fuzz(&envelope.to_string(), |body| copilotkit::open_envelope(body.as_bytes()).is_ok());
    fuzz("agent/default/stop/a%20b", |path| copilotkit::segments(path).is_ok());
    let file =
        json!({ "type": "file", "mediaType": "text/plain", "filename": "a", "url": "data:text/plain;base64,aGk=" });
    let call = json!({ "type": "tool-f", "toolCallId": "c", "state": "output-available", "input": {}, "output": 1 });
    let messages = json!([
        { "id": "1", "role": "user", "parts": [{ "type": "text", "text": "hi" }, file] },
        { "id": "2", "role": "assistant", "parts": [{ "type": "step-start" }, { "type": "reasoning", "text": "hm" }, call] },
    ]);
    let chat = json!({ "id": "t", "trigger": "submit-message", "messageId": "2", "messages": messages });
    fuzz(&chat.to_string(), |body| aisdk::decode(body.as_bytes()).is_ok());
    fuzz("data:text/plain;charset=utf-8;base64,aGk=", |url| file_from_url(None, None, url).is_ok());
}

#[test]
fn clicks_and_surfaces() {
    let action = json!({ "name": "go", "surfaceId": "main", "sourceComponentId": "b", "context": { "a": 1 } });
    fuzz(&json!({ "version": "v0.9", "action": action }).to_string(), |body| {
        serde_json::from_str(body).is_ok_and(|body| Action::parse(body).is_ok_and(|it| !it.headers().is_empty()))
    });
    let components = json!([
        { "id": "root", "component": "Column", "children": ["list", "button"] },
        { "id": "list", "component": "List", "children": { "path": "/rows", "componentId": "text" } },
        { "id": "text", "component": "Text", "text": { "path": "name" } },
        { "id": "label", "component": "Text", "text": "Go" },
        { "id": "button", "component": "Button", "child": "label", "action": { "event": { "name": "go" } } },
    ]);
    let drawing = json!({ "surfaceId": "s", "components": components, "data": { "rows": [{ "name": "a" }] } });
    fuzz(&drawing.to_string(), |arguments| {
        serde_json::from_str(arguments).is_ok_and(|it| surface_from_model(&it, &MediaPolicy::default()).is_ok())
    });
}

#[test]
fn markdown_is_guarded_alike_however_it_is_cut() {
    let guarded = |pieces: Vec<&str>| {
        let (mut guard, mut out) = (ImageGuard::default(), String::new());
        pieces.into_iter().for_each(|piece| guard.push(piece, &mut out));
        guard.end(&mut out);
        out
    };
    fuzz("a ![b](c) `d`\n```js\n![e](f)\n```\n> ![g][h] <img src=i>", |text| {
        assert_eq!(guarded(vec![text]), guarded(text.split_inclusive(|_| true).collect()));
        true
    });
}

#[test]
fn json_is_counted_as_the_parser_reads_it() {
    fn count(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(count).sum::<usize>().max(1),
            Value::Object(fields) => fields.values().map(count).sum::<usize>().max(1),
            _ => 0,
        }
    }
    fuzz(&conversation().to_string(), |text| {
        let counted = helix_sandbox::count_json_values(text.as_bytes(), usize::MAX);
        let parsed = serde_json::from_str::<Value>(text).ok().filter(|value| value.to_string().as_str() == text);
        parsed.zip(counted.ok()).inspect(|(value, counted)| assert_eq!(count(value), *counted)).is_some()
    });
}

#[test]
fn traceparents() {
    fuzz("00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01", |header| {
        let context = SpanContext::parse(header);
        context.inspect(|it| assert_eq!(SpanContext::parse(&it.to_string()), context)).is_some()
    });
}

#[test]
fn settings() {
    let trigger = "agui://127.0.0.1:4100/a%20b/?native=true&corsOrigin=https://a.example&maxBody=1MiB";
    fuzz(trigger, |uri| Trigger::parse(&Text::literal(uri)).is_ok());
    fuzz("seda://jobs?wait=false", |uri| TargetUri::parse(&Text::literal(uri)).is_ok());
    fuzz("a ${FUZZ_UNSET:-b} $${C}", |text| serde_json::from_value::<Expanded<String>>(text.into()).is_ok());
    fuzz("oci://registry.example:5000/team/app:1.0", |source| Source::parse(source, "/".as_ref()).is_ok());
    let starlang = "%sl 1.0\noutput application/json\n---\n# A comment\n{'a': payload}";
    let search = || fuzz(starlang, |source| Transform::compile(&Located::unwritten(source.to_owned())).is_ok());
    // An unoptimised CEL parser needs more than a test's stack to reach its own limit on nesting.
    std::thread::Builder::new().stack_size(16 << 20).spawn(search).unwrap().join().unwrap();
}

#[test]
fn the_yaml() {
    let yaml = "limits: { deadline: 1m, output: 2MiB, proxies: [10.0.0.0/8] }
pipelines:
  - { id: p, source: '${FUZZ_UNSET:-p.wasm}', allow: { http: ['https://a.example'] } }
workflows:
  - id: w
    trigger: { uri: 'direct://w' }
    steps: [target: 'wasm://p']";
    let file = tempfile::NamedTempFile::new().unwrap();
    fuzz(yaml, |yaml| {
        std::fs::write(&file, yaml).unwrap();
        helix_wasm_host::settings::read::<Config>(file.path()).is_ok()
    });
}
