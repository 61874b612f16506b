//! CORS, limits and bad requests.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

fn echo_at(parameters: &str) -> Setup {
    Setup::new(&format!(
        "pipelines: [{{ id: echo, source: '${{GUESTS}}/echo.wasm' }}]\n\
         workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/?{parameters}' }}, steps: [target: 'wasm://echo'] }}]"
    ))
}

/// The status and the sentence of a refusal, which a page on another origin must be able to read.
async fn refusal(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.header("origin", "https://app.example.com").send().await.unwrap();
    assert_eq!(response.headers()["access-control-allow-origin"], "*");
    (response.status().as_u16(), response.json::<Value>().await.unwrap()["message"].as_str().unwrap().into())
}

#[tokio::test]
async fn bad_requests_are_refused_with_their_cause() {
    let host = echo_at("").start().await;
    let long_id = run_input(&"x".repeat(300), &[user("u", "hi")]).to_string();
    for (body, cause) in [
        (r#"{"messages": ["#, "not valid JSON"),
        ("", "not valid JSON"),
        ("{}", "no messages"),
        (r#"{"messages": "hi"}"#, "wrong shape"),
        (r#"{"messages": [{"role": "user", "content": 7}]}"#, "wrong shape"),
        (r#"{"messages": [{"role": "wizard"}]}"#, "role must be"),
        (&long_id, "at most 256 bytes"),
    ] {
        let (status, message) = refusal(client().post(host.url("/")).body(body.to_owned())).await;
        assert!(status == 400 && message.contains(cause), "{body}: {status} {message}");
    }
    assert_eq!(refusal(client().put(host.url("/"))).await.0, 405);
    assert_eq!(refusal(client().post(host.url("/nowhere"))).await.0, 404);
}

#[tokio::test]
async fn a_body_with_a_byte_order_mark_is_read() {
    let host = echo_at("").start().await;
    let body = format!("\u{feff}{}", run_input("t", &[user("u", "hi")]));
    let response = client().post(host.url("/")).body(body).send().await.unwrap();
    assert_eq!(Stream::new(response).await.finish().await.text(), "hi");
}

/// A request of exactly this many bytes, sent whole or in chunks with no length.
fn sized(host: &TestHost, bytes: usize, chunked: bool) -> reqwest::RequestBuilder {
    let mut body = json!({ "messages": [user("u", "hi")] }).to_string();
    body.push_str(&" ".repeat(bytes - body.len()));
    let request = client().post(host.url("/"));
    match chunked {
        true => request.body(reqwest::Body::wrap_stream(futures::stream::iter([Ok::<_, std::io::Error>(body)]))),
        false => request.body(body),
    }
}

#[tokio::test]
async fn the_body_cap_is_ten_mebibytes_however_the_body_is_sent() {
    let host = echo_at("").start().await;
    for chunked in [false, true] {
        assert_eq!(sized(&host, 10 << 20, chunked).send().await.unwrap().status(), 200);
        let (status, message) = refusal(sized(&host, (10 << 20) + 1, chunked)).await;
        assert!(status == 413 && message.contains("10.0 MiB"), "{status} {message}");
    }
}

#[tokio::test]
async fn a_route_may_raise_the_body_cap() {
    let host = echo_at("maxBody=12MiB").start().await;
    assert_eq!(sized(&host, 11 << 20, false).send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_preflight_allows_what_the_page_asks_for() {
    let host = echo_at("").start().await;
    let request = client().request(Method::OPTIONS, host.url("/threads/7")).header("origin", "https://app.example.com");
    let response = request.header("access-control-request-headers", "authorization,x-app").send().await.unwrap();
    let headers = response.headers();
    assert_eq!(response.status(), 204);
    assert_eq!(headers["access-control-allow-headers"], "authorization,x-app");
    assert_eq!(headers["access-control-allow-methods"], "GET, POST, PATCH, DELETE, OPTIONS");
    assert!(
        headers.contains_key("access-control-max-age") && !headers.contains_key("access-control-allow-credentials")
    );
    assert!(headers["access-control-expose-headers"].to_str().unwrap().starts_with("Content-Type, X-Helix-Session"));
}

#[tokio::test]
async fn only_named_origins_are_allowed_and_they_may_send_credentials() {
    let host = echo_at("corsOrigin=https://App.example.com:443/,http://localhost:5173").start().await;
    for (origin, allowed) in [
        ("https://app.example.com", "https://app.example.com"),
        ("http://localhost:5173", "http://localhost:5173"),
        ("https://other.example.com", "https://app.example.com"),
    ] {
        let response = client().request(Method::OPTIONS, host.url("/")).header("origin", origin).send().await.unwrap();
        assert_eq!(response.headers()["access-control-allow-origin"], allowed);
        assert_eq!(response.headers()["access-control-allow-credentials"], "true");
        assert_eq!(response.headers()["vary"], "Origin");
    }
}

#[tokio::test]
async fn a_page_of_another_origin_cannot_start_a_run_with_a_request_that_needs_no_preflight() {
    let host = echo_at("corsOrigin=https://app.example.com").start().await;
    let body = run_input("t", &[user("u", "hi")]).to_string();
    let from = |origin: &str| {
        let request = client().post(host.url("/")).header("origin", origin).header("sec-fetch-site", "cross-site");
        request.body(body.clone()).send()
    };
    assert_eq!(from("https://other.example.com").await.unwrap().status(), 403);
    assert_eq!(from("https://app.example.com").await.unwrap().status(), 200);
}
