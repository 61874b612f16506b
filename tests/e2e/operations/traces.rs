//! Traces, as an OTLP receiver gets them.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, Bytes};
use http::HeaderMap;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::sandbox::{misbehave, saying};
use crate::support::*;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "00f067aa0ba902b7";

fn varint(rest: &mut Bytes) -> usize {
    let low = usize::from(rest.get_u8());
    if low < 0x80 { low } else { low - 0x80 + (varint(rest) << 7) }
}

/// Every value of a protobuf field, read without the host's own schema. A varint is given in decimal.
fn fields(message: &Bytes, tag: u32) -> Vec<Bytes> {
    let (mut rest, mut values) = (message.clone(), Vec::new());
    while rest.has_remaining() {
        let key = varint(&mut rest);
        let number = if key & 7 == 1 { 8 } else { varint(&mut rest) };
        let value = if key & 7 == 0 { number.to_string().into() } else { rest.split_to(number) };
        values.extend((key >> 3 == tag as usize).then_some(value));
    }
    values
}

fn field(message: &Bytes, tag: u32) -> Bytes {
    fields(message, tag).pop().unwrap_or_default()
}

fn text(bytes: Bytes) -> String {
    String::from_utf8(bytes.into()).unwrap()
}

fn attributes(message: &Bytes, tag: u32) -> BTreeMap<String, String> {
    let value = |any: Bytes| text(field(&any, 1)) + &text(field(&any, 3));
    fields(message, tag).iter().map(|pair| (text(field(pair, 1)), value(field(pair, 2)))).collect()
}

#[derive(Debug)]
struct Span {
    trace: String,
    id: String,
    parent: String,
    name: String,
    has_failed: bool,
    attributes: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
struct Receiver(Arc<Mutex<Vec<(HeaderMap, Bytes)>>>);

impl Receiver {
    async fn start() -> (Receiver, String) {
        let receiver = Receiver::default();
        let exports = receiver.0.clone();
        let keep = async move |headers: HeaderMap, body: Bytes| exports.lock().unwrap().push((headers, body));
        (receiver, serve(axum::Router::new().route("/v1/traces", axum::routing::post(keep))).await)
    }

    fn spans(&self) -> Vec<Span> {
        let span = |span: Bytes| Span {
            trace: hex::encode(field(&span, 1)),
            id: hex::encode(field(&span, 2)),
            parent: hex::encode(field(&span, 4)),
            name: text(field(&span, 5)),
            has_failed: field(&field(&span, 15), 3) == "2",
            attributes: attributes(&span, 9),
        };
        let exports = self.0.lock().unwrap();
        exports.iter().flat_map(|(_, body)| fields(&field(&field(body, 1), 2), 2)).map(span).collect()
    }
}

async fn say_within(host: &TestHost, flags: &str, message: &str) -> Events {
    let request = client().post(host.url("/")).header("traceparent", format!("00-{TRACE}-{CALLER}-{flags}"));
    Stream::new(request.json(&saying(message)).send().await.unwrap()).await.finish().await
}

#[tokio::test]
async fn an_agents_run_is_one_tree_inside_the_callers_trace() {
    let (receiver, endpoint) = Receiver::start().await;
    let call = Script::new().tool_call("c1", "lookup", json!({ "message": "private-argument" })).finish();
    let model = ScriptedModel::playing([call, Script::says(["private-answer"])]).await;
    let host = Setup::agent(&model, "tools: [{ target: 'direct://lookup' }]")
        .and("- { id: lookup, description: A tool, trigger: { uri: 'direct://lookup' }, steps: [target: 'wasm://it'] }")
        .and("pipelines: [{ id: it, source: '${GUESTS}/misbehave.wasm' }]")
        .and(&format!("telemetry: {{ traces: {{ endpoint: '{endpoint}', headers: {{ x-key: k }}, sample: 0 }} }}"));
    let host = host.start().await;
    say_within(&host, "01", "private-prompt").await.text();
    eventually("the trace", async || receiver.spans().len() == 6).await;

    let spans = receiver.spans();
    let parent =
        |span: &Span| spans.iter().find(|it| it.id == span.parent).map_or(span.parent.clone(), |it| it.name.clone());
    let mut tree: Vec<_> = spans.iter().map(|span| format!("{} < {}", span.name, parent(span))).collect();
    tree.sort();
    let expected = [
        "chat m < invoke_agent helper",
        "chat m < invoke_agent helper",
        "execute_tool lookup < invoke_agent helper",
        "invoke_agent helper < invoke_workflow chat",
        &format!("invoke_workflow chat < {CALLER}"),
        "wasm://it < execute_tool lookup",
    ];
    assert_eq!(tree, expected);
    assert!(spans.iter().all(|span| span.trace == TRACE && !span.has_failed));
    for (chat, request) in spans.iter().filter(|span| span.name == "chat m").zip(model.requests()) {
        assert_eq!(request.headers["traceparent"], format!("00-{TRACE}-{}-01", chat.id));
        let keys = ["operation.name", "provider.name", "request.model", "usage.input_tokens", "usage.output_tokens"];
        assert_eq!(keys.map(|key| &chat.attributes[&format!("gen_ai.{key}")]), ["chat", "openai", "m", "7", "3"]);
    }
    for (headers, body) in receiver.0.lock().unwrap().iter() {
        assert_eq!([&headers["content-type"], &headers["x-key"]], ["application/x-protobuf", "k"]);
        let body = String::from_utf8_lossy(body);
        assert!(!body.contains("private-") && !body.contains("test-key"));
    }
}

#[tokio::test]
#[ignore = "needs Python with opentelemetry-proto: make test-all"]
async fn opentelemetrys_own_schema_reads_every_field() {
    let mut python = tokio::process::Command::new(project_root().join("target/python/bin/python"));
    python.arg("-u").arg(project_root().join("tests/otlp/receiver.py")).stdout(Stdio::piped()).kill_on_drop(true);
    let mut receiver = python.spawn().expect("`make test-all` makes target/python");
    let mut lines = BufReader::new(receiver.stdout.take().unwrap()).lines();
    let mut next = async || {
        let line = tokio::time::timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap();
        serde_json::from_str::<Value>(&line.expect("the receiver ended")).unwrap()
    };
    let endpoint = format!("http://127.0.0.1:{}", next().await);
    let model = ScriptedModel::playing([Script::says(["a"])]).await;
    let host = Setup::agent(&model, "").env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).start().await;
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let began = now();
    say_within(&host, "01", "hi").await.text();
    host.say("no script is left").await.error();

    let attribute = |of: &Value, key: &str| {
        of["attributes"].as_array().unwrap().iter().find(|pair| pair["key"] == key).unwrap()["value"].clone()
    };
    let mut spans = Vec::new();
    while spans.len() < 6 {
        let export = next().await;
        assert_eq!((&export["path"], &export["unknownBytes"]), (&json!("/v1/traces"), &json!(0)));
        let service = &export["resourceSpans"][0];
        assert_eq!(attribute(&service["resource"], "service.name")["stringValue"], "helix-wasm-host");
        assert_eq!(service["scopeSpans"][0]["scope"]["name"], "helix-wasm-host");
        spans.extend(service["scopeSpans"][0]["spans"].as_array().unwrap().clone());
    }
    let id = |id: &Value| hex::encode(BASE64_STANDARD.decode(id.as_str().unwrap()).unwrap());
    let (followed, failed): (Vec<_>, Vec<_>) = spans.iter().partition(|span| id(&span["traceId"]) == TRACE);
    let mut parent = CALLER.to_owned();
    let tree = [("invoke_workflow chat", "SERVER"), ("invoke_agent helper", "INTERNAL"), ("chat m", "CLIENT")];
    let [run, _, chat] = tree.map(|(name, kind)| {
        let span = followed.iter().find(|span| span["name"] == name).unwrap();
        assert_eq!((id(&span["parentSpanId"]), &span["kind"]), (parent.clone(), &json!(format!("SPAN_KIND_{kind}"))));
        let time = |key: &str| span[key].as_str().unwrap().parse().unwrap();
        assert!([began, time("startTimeUnixNano"), time("endTimeUnixNano"), now()].is_sorted(), "{span}");
        assert!(span["status"].is_null());
        parent = id(&span["spanId"]);
        span
    });
    assert_eq!(attribute(chat, "gen_ai.usage.input_tokens"), json!({ "intValue": "7" }));
    assert!(attribute(run, "helix.run.time_to_first_token")["doubleValue"].as_f64() > Some(0.0));
    assert_eq!(Vec::from_iter(failed.iter().map(|span| &span["status"]["code"])), ["STATUS_CODE_ERROR"; 3]);
}

#[tokio::test]
async fn the_standard_variables_work_and_the_last_spans_leave_at_shutdown() {
    let (receiver, endpoint) = Receiver::start().await;
    let setup = misbehave("").env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).env("OTEL_SERVICE_NAME", "desk");
    let mut host = setup.env("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Basic%20abc=").start().await;
    say_within(&host, "00", "not sampled").await;
    host.say("trap").await;
    host.signal(Signal::TERM);
    host.wait_for_exit().await;

    let spans = receiver.spans();
    assert_eq!(spans.len(), 2, "{spans:?}");
    assert!(spans.iter().all(|span| span.has_failed && span.attributes["error.type"] == "guest_trap"));
    assert!(spans.iter().any(|span| span.name == "invoke_workflow chat" && span.parent.is_empty()));
    let (headers, body) = receiver.0.lock().unwrap().remove(0);
    assert_eq!(headers["authorization"], "Basic abc=");
    assert_eq!(attributes(&field(&field(&body, 1), 1), 1)["service.name"], "desk");
}

#[tokio::test]
async fn a_receiver_that_is_down_costs_runs_nothing_and_its_key_is_not_logged() {
    let endpoint = format!("http://127.0.0.1:{}/?key=private-key", free_port());
    let host = misbehave("").and(&format!("telemetry: {{ traces: {{ endpoint: '{endpoint}' }} }}")).start().await;
    assert_eq!(host.say("hi").await.text(), "hi");
    host.wait_for_log("Could not export").await;
    assert!(!host.log().contains("private-key"));
    assert!(misbehave("").and("telemetry: { traces: { sample: 50 } }").mistake().await.contains("from 0 to 1"));
}

#[tokio::test]
async fn a_guests_http_request_carries_the_trace() {
    let echo = async |headers: HeaderMap| {
        axum::Json(json!([{ "title": "Seen", "text": headers["traceparent"].to_str().unwrap() }]))
    };
    let origin = serve(axum::Router::new().fallback(echo)).await;
    let (model, (_, endpoint)) = (ScriptedModel::saying(&["ok"]).await, Receiver::start().await);
    let allow = format!("allow: {{ models: [openai], http: [{{ origin: '{origin}', private: true }}] }}");
    let entry = format!("model: {{ provider: openai, model: m }}, config: {{ url: '{origin}/' }}, {allow}");
    let host = Setup::guest("retrieval", &entry).model(&model).env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint);
    say_within(&host.start().await, "01", "hi").await.text();
    assert!(model.last_messages().concat().contains(&format!("00-{TRACE}-")));
}

#[tokio::test]
async fn an_mcp_call_carries_the_trace() {
    let mcp = async |axum::Json(call): axum::Json<Value>| {
        let (params, name) = (&call["params"], json!({ "name": "echo", "version": "1" }));
        let (key, value) = match call["method"].as_str().unwrap() {
            _ if call["id"].is_null() => return Err(http::StatusCode::ACCEPTED),
            "initialize" => {
                let version = &params["protocolVersion"];
                ("result", json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": name }))
            }
            "tools/list" => ("result", json!({ "tools": [{ "name": "echo", "inputSchema": { "type": "object" } }] })),
            "tools/call" => {
                ("result", json!({ "content": [{ "type": "text", "text": params["_meta"]["traceparent"] }] }))
            }
            _ => ("error", json!({ "code": -32601, "message": "No such method" })),
        };
        Ok(axum::Json(json!({ "jsonrpc": "2.0", "id": call["id"], key: value })))
    };
    let origin = serve(axum::Router::new().route("/", axum::routing::post(mcp))).await;
    let model =
        ScriptedModel::playing([Script::new().tool_call("c", "echo", json!({})).finish(), Script::says(["ok"])]).await;
    let host = Setup::agent(&model, &format!("tools: [{{ mcp: '{origin}/' }}]"));
    let host = host.env("OTEL_EXPORTER_OTLP_ENDPOINT", Receiver::start().await.1).start().await;
    say_within(&host, "01", "hi").await.text();
    assert!(model.last_messages().pop().unwrap().starts_with(&format!("tool: 00-{TRACE}-")));
}
