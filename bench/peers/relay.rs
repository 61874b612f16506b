//! The least that an AG-UI server can do in Rust: `relay PORT MODEL_URL`. It has no sandbox,
//! history, validation or limits, so it marks how far the host could go.

use std::borrow::Cow;

use axum::body::{Body, Bytes};
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    thread_id: String,
    run_id: String,
    messages: Vec<Message>,
}

#[derive(Deserialize, Serialize)]
struct Message {
    role: String,
    content: String,
}

#[derive(Deserialize)]
struct Completion<'a> {
    #[serde(borrow)]
    choices: [Choice<'a>; 1],
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Delta<'a>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow, default)]
    content: Cow<'a, str>,
}

/// The content events for the whole lines in `unread`, which keeps the rest.
fn translate(unread: &mut Vec<u8>, message_id: &str) -> Bytes {
    let (mut events, mut start) = (Vec::new(), 0);
    for end in memchr::memchr_iter(b'\n', unread) {
        let data = unread[start..end].strip_prefix(b"data: ").and_then(|data| std::str::from_utf8(data).ok());
        start = end + 1;
        let Some(Ok(Completion { choices: [choice] })) = data.map(serde_json::from_str) else { continue };
        if !choice.delta.content.is_empty() {
            let head = [r#"data: {"type":"TEXT_MESSAGE_CONTENT","messageId":""#, message_id, r#"","delta":"#];
            head.iter().for_each(|piece| events.extend_from_slice(piece.as_bytes()));
            _ = serde_json::to_writer(&mut events, &choice.delta.content);
            events.extend_from_slice(b"}\n\n");
        }
    }
    unread.drain(..start);
    events.into()
}

fn relay(model: reqwest::RequestBuilder, input: Input) -> impl IntoResponse {
    let message_id = uuid::Uuid::new_v4().to_string();
    let run = |kind: &str| json!({ "type": kind, "threadId": input.thread_id, "runId": input.run_id });
    let start = json!({ "type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant" });
    let end = json!({ "type": "TEXT_MESSAGE_END", "messageId": message_id });
    let [opening, closing] = [[run("RUN_STARTED"), start], [end, run("RUN_FINISHED")]]
        .map(|[first, second]| stream::iter([Ok(Bytes::from(format!("data: {first}\n\ndata: {second}\n\n")))]));

    let call = model.json(&json!({ "model": "m", "stream": true, "messages": input.messages })).send();
    let mut unread = Vec::new();
    let tokens = stream::once(call).map_ok(reqwest::Response::bytes_stream).try_flatten().map_ok(move |bytes| {
        unread.extend_from_slice(&bytes);
        translate(&mut unread, &message_id)
    });
    ([("content-type", "text/event-stream")], Body::from_stream(opening.chain(tokens).chain(closing)))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, port, model_url] = &std::env::args().collect::<Vec<_>>()[..] else { anyhow::bail!("relay PORT MODEL_URL") };
    let (client, url) = (reqwest::Client::new(), url::Url::parse(&format!("{model_url}/chat/completions"))?);
    let handler = move |axum::Json(input)| std::future::ready(relay(client.post(url), input));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port.parse()?)).await?;
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    Ok(tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future()).await??)
}
