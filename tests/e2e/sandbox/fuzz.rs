//! Feeds the host's own parsers mutations of good input. None may panic, and some have more to keep.
//!
//! The seeds are fixed. `FUZZ_ROUNDS` makes the search longer: `make fuzz`.

use fastrand::Rng;
use helix_wasm_host::attachments::file_from_url;
use helix_wasm_host::expression::Transform;
use helix_wasm_host::protocol::{agui, aisdk, copilotkit};
use helix_wasm_host::settings::{Expanded, Located, TargetUri, Text, Trigger};
use helix_wasm_host::surface::{Action, ImageGuard, MediaPolicy, surface_from_model};
use helix_wasm_host::telemetry::SpanContext;
use serde_json::{Value, json};

const USUAL_ROUNDS: u64 = 2000;
const PIECES: [&str; 24] = [
    "\"",
    "\\",
    "\n",
    "\r",
    "\0",
    "é",
    "😀",
    "\u{feff}",
    "%",
    "%ff",
    "/",
    "..",
    "~",
    ":",
    "${",
    "}",
    "[",
    "](",
    "!",
    "`",
    "```",
    "-1",
    "---",
    "99999999999999999999",
];

fn mutate_text(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..8));
        let piece = match random.u8(..4) {
            0 => String::new(),
            1 => text[start..end].repeat(random.usize(2..40)),
            _ => random.choice(PIECES).unwrap().to_owned(),
        };
        text.replace_range(start..end, &piece);
    }
    text
}

/// Changes one value somewhere, so that the result is still JSON and gets past the syntax check.
fn mutate_json(value: &mut Value, random: &mut Rng) {
    let inside: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(inner) = random.choice(inside).filter(|_| random.u8(..8) > 0) {
        return mutate_json(inner, random);
    }
    *value = match (&*value, random.u8(..8)) {
        (Value::String(text), 0..5) => mutate_text(text, random).into(),
        (_, 0..6) => random.choice([json!(null), json!(-1), json!(1e99), json!(""), json!([]), json!({})]).unwrap(),
        (old, _) => json!([old, old]),
    };
}

/// `target` says whether it accepted the input, which it must for the example.
fn fuzz(example: &str, target: impl Fn(&str) -> bool + std::panic::RefUnwindSafe) {
    assert!(target(example), "the example is refused");
    let json = serde_json::from_str::<Value>(example).ok();
    for seed in 0..std::env::var("FUZZ_ROUNDS").map_or(USUAL_ROUNDS, |rounds| rounds.parse().unwrap()) {
        let random = &mut Rng::with_seed(seed);
        let input = match json.clone().filter(|_| seed % 4 > 0) {
            Some(mut json) => {
                (0..random.usize(1..4)).for_each(|_| mutate_json(&mut json, random));
                json.to_string()
            }
            None => mutate_text(example, random),
        };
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
    let starlang = "%sl 1.0\noutput application/json\n---\n# A comment\n{'a': payload}";
    let search = || fuzz(starlang, |source| Transform::compile(&Located::unwritten(source.to_owned())).is_ok());
    // An unoptimised CEL parser needs more than a test's stack to reach its own limit on nesting.
    std::thread::Builder::new().stack_size(16 << 20).spawn(search).unwrap().join().unwrap();
}
