//! Makes the call that its message describes.

mod wasi;

use helix::{Exchange, Output, ToolCall, http, json, model, routes, tools};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Call {
    Model(String),
    Route(String),
    /// Calls the route twice, waits for the reply with this index and then the other, and gives their lengths.
    Twice(String, usize),
    Tool(String),
    Http(Http),
    /// Sends `up` bytes, and says how many came back.
    Transfer {
        url: String,
        up: usize,
    },
    /// Keeps so many responses unread, drops them, and does so again.
    Hold {
        url: String,
        responses: usize,
    },
    Wasip2 {
        authority: String,
        path: String,
        timeout_ms: Option<u64>,
    },
    Wasip3 {
        authority: String,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Http {
    url: String,
    method: Option<String>,
    headers: Vec<(String, String)>,
    body: Option<String>,
    /// Failures before the last request are ignored.
    times: u32,
}

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    match serde_json::from_str(&exchange.text())? {
        Call::Model(name) => out.relay(model::stream(&model::Request::prompt("hi").model(name))).await,
        Call::Route(target) => out.relay(routes::call(&routes::Request::new(target, "routed"))).await,
        Call::Twice(target, first) => {
            let mut replies = Vec::from_iter((0..2).map(|_| routes::call(&routes::Request::new(&target, "routed"))));
            out.json(&[replies.remove(first).text().await?.len(), replies.remove(0).text().await?.len()]).await
        }
        Call::Tool(name) => {
            let offered: Vec<_> = tools::available().await?.into_iter().map(|tool| tool.name).collect();
            out.json(&offered).await?;
            let call =
                ToolCall { id: "call-1".into(), name, arguments: r#"{"message":"x"}"#.into(), provider_data: None };
            out.send(helix::Chunk::ToolCall(call.clone())).await?;
            out.relay(tools::call(&call)).await
        }
        Call::Http(Http { url, method, headers, body, times }) => {
            let method = method.unwrap_or_else(|| "GET".into());
            let request = http::Request { method, url, headers, body: body.map(String::into_bytes) };
            for _ in 1..times {
                _ = request.clone().send().await;
            }
            let response = request.send().await?;
            let (status, location) = (response.status, response.header("location").map(str::to_owned));
            out.json(&json!({ "status": status, "location": location, "body": response.text().await? })).await
        }
        Call::Transfer { url, up } => {
            let request = http::Request { method: "POST".into(), url, headers: Vec::new(), body: Some(vec![0; up]) };
            let (mut response, mut down) = (request.send().await?.error_for_status()?, 0);
            while let Some(bytes) = response.chunk().await? {
                down += bytes.len();
            }
            out.json(&down).await
        }
        Call::Hold { url, responses } => {
            for _ in 0..2 {
                let mut held = Vec::new();
                for _ in 0..responses {
                    held.push(http::Request::get(&url).send().await?);
                }
            }
            out.text("held").await
        }
        Call::Wasip2 { authority, path, timeout_ms } => out.json(&wasi::post_p2(&authority, &path, timeout_ms)).await,
        Call::Wasip3 { authority } => out.json(&wasi::post_p3(&authority).await).await,
    }
}
