//! Clients that are slow, idle, too many or too large.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::sandbox::{at_rest, falls_to, metric, misbehave, refusal, saying, start_after, under_way};
use crate::support::*;

async fn send(host: &TestHost, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut socket = TcpStream::connect(("127.0.0.1", host.setup.port)).await.unwrap();
    socket.write_all(bytes.as_ref()).await.unwrap();
    socket
}

fn head(length: usize) -> String {
    format!("POST / HTTP/1.1\r\nhost: test\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n")
}

fn post(message: &str) -> String {
    let body = saying(message).to_string();
    head(body.len()) + &body
}

async fn until_closed(mut socket: TcpStream) -> String {
    let mut received = String::new();
    tokio::time::timeout(PATIENCE, socket.read_to_string(&mut received)).await.unwrap().unwrap();
    received
}

#[tokio::test]
async fn a_head_that_never_ends_is_cut_off_while_an_idle_connection_stays() {
    let host = misbehave("").and("limits: { header-timeout: 500ms, idle-timeout: 1h }").start().await;
    let mut idle = send(&host, "").await;
    assert_eq!(until_closed(send(&host, "POST / HTTP/1.1\r\nhost:").await).await, "");
    idle.write_all(b"GET /healthz HTTP/1.1\r\nconnection: close\r\n\r\n").await.unwrap();
    assert!(until_closed(idle).await.ends_with("ok\n"));
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_a_silent_run_is_not() {
    let host = misbehave("").and("limits: { idle-timeout: 1s, header-timeout: 1s, write-timeout: 1s }").start().await;
    let (unused, used) = (send(&host, "").await, send(&host, post("sleep 2500")).await);
    assert_eq!(until_closed(unused).await, "");
    assert!(until_closed(used).await.contains("RUN_FINISHED"));
}

#[tokio::test]
async fn a_body_that_stalls_or_trickles_gets_408() {
    let host = misbehave("").and("limits: { body-timeout: 1s }").start().await;
    let stalled = send(&host, head(2_000_000) + &" ".repeat(1_900_000)).await;
    let (mut answer, mut trickle) = send(&host, head(100_000)).await.into_split();
    tokio::spawn(async move {
        while trickle.write_all(b" ").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    });
    assert!(until_closed(stalled).await.starts_with("HTTP/1.1 408"));
    let mut status = [0; 12];
    answer.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 408");
}

#[tokio::test]
async fn a_client_that_reads_nothing_is_dropped_at_the_write_timeout_or_the_deadline() {
    for limits in ["write-timeout: 1s", "write-timeout: 1h, deadline: 5s"] {
        let host = misbehave("").and(&format!("limits: {{ {limits} }}")).start().await;
        let mut stalled = send(&host, post("flood 65536")).await;
        stalled.read_u8().await.unwrap();
        falls_to(&host, "helix_connections_active", 0.0).await;
        at_rest(&host).await;
    }
}

#[tokio::test]
async fn a_client_that_reads_only_after_uploading_gets_its_413() {
    let host = misbehave("").start().await;
    let size = 40 << 20;
    let declared = [head(size).as_bytes(), &vec![b' '; size]].concat();
    let chunked = format!("POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n{size:x}\r\n{}", " ".repeat(size));
    for request in [declared, chunked.into_bytes()] {
        let response = until_closed(send(&host, request).await).await;
        assert!(response.starts_with("HTTP/1.1 413") && response.contains("connection: close"), "{response}");
    }
}

#[tokio::test]
async fn json_that_is_too_deep_or_too_wide_starts_no_run() {
    let host = misbehave("").start().await;
    let with_state = |state| json!({ "messages": [user("u", "hi")], "state": state });
    let nested = |depth| (0..depth).fold(json!(0), |inner, _| json!({ "a": inner }));
    assert_eq!(host.run(&with_state(nested(63))).await.text(), "hi");
    for state in [nested(64), json!(vec![0; 500_000])] {
        assert_eq!(refusal(host.post("/", &with_state(state)).await).await, (400, "bad_request".into(), None));
    }
}

#[tokio::test]
async fn large_requests_wait_for_memory_and_small_ones_do_not() {
    let host = misbehave("").and("limits: { request-memory: 1MiB, body-timeout: 3s }").start().await;
    let large = format!("sleep {}", "x".repeat(700_000));
    let held = under_way(&host, &large).await;
    assert!(metric(&host, "helix_request_memory_bytes").await > 700_000.0);
    assert_eq!(host.say("hi").await.text(), "hi");
    assert_eq!(refusal(host.post("/", &saying(&large)).await).await, (503, "overloaded".into(), Some(1)));
    drop(held);
    drop(under_way(&host, &large).await);
    at_rest(&host).await;
}

#[tokio::test]
async fn more_uploads_than_the_budget_holds_all_get_through() {
    let host = misbehave("").and("limits: { body-timeout: 3m }").start().await;
    let not_json = head(9_000_000) + "\"" + &"x".repeat(8_999_999);
    let upload = async |_| until_closed(send(&host, &not_json).await).await;
    for response in futures::future::join_all((0..8).map(upload)).await {
        assert!(response.starts_with("HTTP/1.1 400"), "{response:.300}");
    }
}

#[tokio::test]
async fn with_few_descriptors_idle_connections_give_way_and_overload_is_a_503() {
    let model = ScriptedModel::start(|_| Script::new().token("a").hang()).await;
    let host = start_after("ulimit -n 240", Setup::agent(&model, "")).await;
    let _idle = futures::future::join_all((0..150).map(|_| send(&host, ""))).await;
    let mut held = Vec::new();
    let refused = loop {
        let response = host.post("/", &saying("hi")).await;
        if response.status() != 200 {
            break response;
        }
        let mut stream = Stream::new(response).await;
        stream.until("TEXT_MESSAGE_CONTENT").await;
        held.push(stream);
    };
    assert_eq!((held.len(), refusal(refused).await), (38, (503, "overloaded".into(), Some(1))));
}
