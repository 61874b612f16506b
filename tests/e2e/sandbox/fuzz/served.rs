//! Parsers that are reached through the running host.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::{Value, json};

use super::super::at_rest;
use super::{mutate, mutate_text, rounds};
use crate::attachments::make;
use crate::support::*;

/// Fewer, since a run takes far longer than a call.
fn seeds() -> impl Iterator<Item = Rng> {
    (0..rounds() / 20).map(Rng::with_seed)
}

async fn is_unharmed(host: &TestHost) {
    at_rest(host).await;
    let log = host.log();
    assert_eq!(log.lines().find(|line| line.contains("panicked") || line.contains("trapped")), None);
}

/// Loses, repeats, moves or changes a few events.
fn mutate_stream(events: &[String], random: &mut Rng) -> String {
    let mut events = events.to_vec();
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..events.len()), random.usize(..events.len()));
        match random.u8(..8) {
            0 => drop(events.remove(at)),
            1 => events.insert(other, events[at].clone()),
            2 => events.swap(at, other),
            _ => events[at] = mutate(&events[at], random),
        }
    }
    let stream = frame(&events, random.choice(["\n", "\r\n", "\r"]).unwrap());
    match random.u8(..8) {
        0 => mutate_text(&stream, random),
        1 => stream[..stream.floor_char_boundary(random.usize(..stream.len()))].to_owned(),
        _ => stream,
    }
}

fn frame(events: &[String], line_end: &str) -> String {
    events.iter().map(|event| format!("data: {event}{line_end}{line_end}")).collect()
}

/// `events` think "Hm", say "Héllo" and call `echo`. `done` ends the turn that follows the call.
async fn fuzz_model(api: &str, events: &[String], done: &[String]) {
    let next = Arc::new(Mutex::new(None::<Script>));
    let (taken, done) = (next.clone(), frame(done, "\n"));
    let model = ScriptedModel::start(move |_| taken.lock().unwrap().take().unwrap_or_else(|| Script::new().raw(&done)));
    let model = model.await;
    let schema = json!({ "type": "object", "required": ["a"], "properties": { "a": { "items": { "enum": [1, 2] } } } });
    let setup = Setup::new(&format!(
        "sessions: {{ store: none }}
providers: [{{ id: p, type: {api}, api-key: test-key, base-url: '{}', retries: 0 }}]
pipelines: [{{ id: echo, source: '${{GUESTS}}/echo.wasm' }}]
agents: [{{ id: a, model: {{ provider: p, model: m }}, tools: [{{ target: 'wasm://echo', parameters: {schema} }}] }}]
workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'agent://a'] }}]",
        model.base_url
    ));
    let host = setup.start().await;
    let answer = async |pieces: Vec<&str>| {
        *next.lock().unwrap() = Some(pieces.into_iter().fold(Script::new(), Script::raw));
        let run = host.say("hi").await;
        if run.last()["type"] == "RUN_ERROR" {
            return Err(run.error().0.to_owned());
        }
        let said = |kind| run.of(kind).iter().map(|event| event["delta"].as_str().unwrap()).collect::<String>();
        Ok(["REASONING_MESSAGE_CONTENT", "TEXT_MESSAGE_CONTENT", "TOOL_CALL_ARGS"].map(said))
    };
    assert_eq!(answer(vec![&frame(events, "\n")]).await.unwrap(), ["Hm", "Héllo", r#"{"a":[1]}"#]);
    let mut outcomes = [0, 0];
    for mut random in seeds() {
        let stream = mutate_stream(events, &mut random);
        let whole = answer(vec![&stream]).await;
        assert!(whole.as_ref().err().is_none_or(|code| code == "model_error"), "{whole:?} for {stream:?}");
        let pieces = stream.split_inclusive(|_| random.u8(..40) == 0).collect();
        assert_eq!(answer(pieces).await, whole, "when cut into pieces: {stream:?}");
        outcomes[usize::from(whole.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 0), "every stream fared alike");
    is_unharmed(&host).await;
}

#[tokio::test]
async fn openai_streams_are_read_alike_however_they_are_cut() {
    let choice = |choice: Value| json!({ "id": "r", "model": "m", "choices": [choice] }).to_string();
    let delta = |delta: Value| choice(json!({ "index": 0, "delta": delta }));
    let call = |call: Value| delta(json!({ "tool_calls": [call] }));
    let events = [
        delta(json!({ "role": "assistant", "reasoning": "Hm" })),
        delta(json!({ "content": "Héllo", "refusal": null })),
        call(json!({ "index": 0, "id": "c", "function": { "name": "echo" }, "extra_content": { "seal": "s" } })),
        call(json!({ "index": 0, "function": { "arguments": "{\"a\":" } })),
        call(json!({ "index": 0, "function": { "arguments": "[1]}" } })),
        choice(json!({ "delta": {}, "finish_reason": "tool_calls" })),
        json!({ "id": "r", "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 3 } }).to_string(),
        "[DONE]".into(),
    ];
    fuzz_model("openai", &events, &events[7..]).await;
}

#[tokio::test]
async fn anthropic_streams_are_read_alike_however_they_are_cut() {
    let start = |index: u8, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta = |index: u8, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let events = [
        json!({ "type": "message_start", "message": { "usage": { "input_tokens": 5, "cache_read_input_tokens": 9 } } }),
        start(0, json!({ "type": "thinking", "thinking": "" })),
        delta(0, json!({ "thinking": "Hm", "signature": "c2ln" })),
        start(1, json!({ "type": "redacted_thinking", "data": "eHl6" })),
        start(2, json!({ "type": "text", "text": "Hé" })),
        delta(2, json!({ "text": "llo" })),
        start(3, json!({ "type": "tool_use", "id": "c", "name": "echo" })),
        delta(3, json!({ "partial_json": "{\"a\":" })),
        delta(3, json!({ "partial_json": "[1]}" })),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 9 } }),
        json!({ "type": "message_stop" }),
    ];
    let events = events.map(|event| event.to_string());
    fuzz_model("anthropic", &events, &events[10..]).await;
}

#[tokio::test]
async fn request_heads() {
    const KEY: &str = "ann-0123456789abcdef0123456789abcdef";
    let setup = Setup::new(&format!(
        "workflows:
- id: surface
  trigger:
    uri: a2ui://127.0.0.1:${{PORT}}/?resumable=true&corsOrigin=https://a.example
    auth: {{ api-keys: [{{ id: ann, key: {KEY} }}], cookie: session }}
  steps: [transform: {{ starlang: payload }}]"
    ));
    let (host, client) = (setup.start().await, client());
    let (cookie, bearer) = (format!("a=b; session=\"{KEY}\""), format!("Bearer {KEY}"));
    let query = "message=hi%21&surface=main&version=v0.9&session=0123456789abcdef0123456789abcdef";
    let send = async |query: &str, headers: &[(&str, &str)]| {
        let request = client.get(host.url(&format!("/?{query}")));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, value.replace(char::is_control, "").as_bytes())
        });
        let response = request.send().await.unwrap();
        let status = response.status();
        response.bytes().await.unwrap();
        status
    };
    let by_script = [("sec-fetch-site", "same-origin"), ("sec-fetch-dest", "empty")];
    for headers in [
        &[("cookie", &*cookie), ("origin", "https://a.example"), ("x-forwarded-for", "[::2]:80, 127.0.0.1")][..],
        &[("cookie", &cookie), ("referer", "https://a.example/chat"), by_script[0], by_script[1]],
        &[("authorization", &bearer), ("last-event-id", "run:3"), ("x-helix-session", KEY)],
    ] {
        assert!(send(query, headers).await.is_success(), "{headers:?}");
        for mut random in seeds() {
            let (mut headers, at) = (headers.to_vec(), random.usize(..headers.len()));
            let (query, value) = (mutate_text(query, &mut random), mutate_text(headers[at].1, &mut random));
            headers[at].1 = &value;
            assert!(!send(&query, &headers).await.is_server_error(), "{query} {headers:?}");
        }
    }
    is_unharmed(&host).await;
}

/// The parser's sandbox would contain a trap, but the rest of the file's text would be lost.
#[tokio::test]
async fn attached_files() {
    let host = Setup::guest("echo", "").and("sessions: { store: none }").start().await;
    let read = async |label: &str, bytes: &[u8]| {
        let source = json!({ "type": "data", "value": BASE64_STANDARD.encode(bytes), "mimeType": label });
        let message = user("u", vec![json!({ "type": "document", "source": source })]);
        host.run(&run_input(&new_thread(), &[message])).await.text()
    };
    let page = "q 1 0 0 1 5 5 cm BT /F 10 Tf 12 TL 2 Tc 90 Tz 50 700 Td (Ports) Tj T* [(of) -300 (call\\264)] TJ \
                0 1 -1 0 300 300 Tm 3 Ts (Oslo) ' /G 5 Tf <00410042> Tj ET Q";
    let pdf =
        |page: &str| make::Pdf { fonts: make::composite_font("Identity-H", "Identity"), ..make::Pdf::of(&[page]) };
    let cells = r#"<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="3"><v>45000.5</v></c></row>"#;
    let paragraph = r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>
        <w:r><w:t>Ports</w:t></w:r></w:p>"#;
    type Make<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let kinds: [(&str, &str, Make<'_>); 4] = [
        ("application/pdf", page, &|page| pdf(page).bytes()),
        ("application/octet-stream", cells, &|cells| make::xlsx(cells, "")),
        ("application/octet-stream", paragraph, &make::docx),
        ("text/csv; charset=windows-1252", "Ports,Depth\r\nCádiz,9", &|text| text.into()),
    ];
    for (label, content, file) in kinds {
        assert!(read(label, &file(content)).await.contains("Ports"), "{content}");
        for mut random in seeds().step_by(4) {
            let label = if random.u8(..4) == 0 { mutate_text(label, &mut random) } else { label.to_owned() };
            let content = mutate_text(content, &mut random);
            read(&label, &file(&content)).await;
            assert!(!host.log().contains("trapped"), "{content:?}");
        }
    }
    is_unharmed(&host).await;
}
