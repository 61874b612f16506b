//! The limits on a guest's HTTP, at an origin that it is granted. `deploy::grants` has the grants themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::{Body, Bytes};
use axum::extract::Path;
use axum::routing::any;
use serde_json::{Value, json};

use super::at_rest;
use crate::support::*;

struct Granted {
    host: TestHost,
    origin: String,
    /// Requests that arrived whole at `/` or `/bytes/N`.
    answered: Arc<AtomicUsize>,
}

impl Granted {
    async fn start() -> Granted {
        let answered = Arc::new(AtomicUsize::new(0));
        let counted = answered.clone();
        let bytes = async move |count: Option<Path<usize>>, _: Bytes| {
            counted.fetch_add(1, Ordering::SeqCst);
            vec![0; count.map_or(0, |count| count.0)]
        };
        let site = axum::Router::new()
            .route("/", any(bytes.clone()))
            .route("/bytes/{count}", any(bytes))
            .route("/silent", any(std::future::pending::<()>))
            .route("/endless", any(async || Body::from_stream(futures::stream::pending::<std::io::Result<Bytes>>())));
        Granted { answered, ..Granted::at(serve(site).await).await }
    }

    async fn at(origin: String) -> Granted {
        // Nothing listens there, so every request shows that it is ignored.
        let proxy = format!("http://127.0.0.1:{}", free_port());
        let setup = Setup::guest("grants", &format!("allow: {{ http: ['{origin}'] }}, limits: {{ cpu: 3m }}"));
        let setup = setup.env("http_proxy", &proxy).env("HTTP_PROXY", &proxy).env("no_proxy", "").env("NO_PROXY", "");
        Granted { host: setup.start().await, origin, answered: Arc::default() }
    }

    async fn call(&self, call: Value) -> Events {
        self.host.say(&call.to_string()).await
    }

    fn authority(&self) -> &str {
        self.origin.trim_start_matches("http://")
    }

    fn answered(&self) -> usize {
        self.answered.load(Ordering::SeqCst)
    }
}

#[tokio::test]
async fn headers_and_methods_that_could_mislead_or_echo_are_never_sent() {
    let site = Granted::start().await;
    let header = |name: &str, value: &str| json!({ "http": { "url": site.origin, "headers": [[name, value]] } });
    assert_eq!(site.call(header("x-long", &"a".repeat(32_000))).await.json()["status"], 200);
    site.call(header("x-long", &"a".repeat(32_768))).await.error();
    for name in ["host", "transfer-encoding", "upgrade", "connection", "proxy-authorization"] {
        site.call(header(name, "a")).await.error();
    }
    for method in ["trace", "TRACK", "Connect"] {
        site.call(json!({ "http": { "url": site.origin, "method": method } })).await.error();
        site.host.wait_for_log(&format!("may not make {method} requests")).await;
    }
    assert_eq!(site.answered(), 1);
}

#[tokio::test]
async fn bodies_are_limited_both_ways() {
    let site = Granted::start().await;
    let transfer =
        |up: usize, down: usize| json!({ "transfer": { "url": format!("{}/bytes/{down}", site.origin), "up": up } });
    assert_eq!(site.call(transfer(16 << 20, 64 << 20)).await.json(), 64 << 20);
    site.call(transfer((16 << 20) + 1, 0)).await.error();
    assert_eq!(site.answered(), 1);
    site.call(transfer(0, (64 << 20) + 1)).await.error();
    site.host.wait_for_log("HttpResponseIncomplete").await;
    at_rest(&site.host).await;
}

#[tokio::test]
async fn one_write_takes_64_kib_of_a_body() {
    let site = Granted::start().await;
    let authority = site.authority();
    for call in
        [json!({ "wasip2": { "authority": authority, "path": "/" } }), json!({ "wasip3": { "authority": authority } })]
    {
        assert_eq!(site.call(call).await.json(), json!({ "status": 200, "write": 65_536 }));
    }
}

#[tokio::test]
async fn a_request_is_open_until_its_response_is_dropped() {
    let site = Granted::start().await;
    let hold = |responses| json!({ "hold": { "url": format!("{}/endless", site.origin), "responses": responses } });
    assert_eq!(site.call(hold(16)).await.text(), "held");
    site.call(hold(17)).await.error();
    site.host.wait_for_log("may have 16 HTTP requests open at once").await;
}

#[tokio::test]
async fn the_older_interface_keeps_to_the_same_rules() {
    let site = Granted::start().await;
    let other = format!("127.0.0.1:{}", free_port());
    for (authority, path, timeout_ms, error) in [
        (&*other, "/", None, "HttpRequestDenied"),
        (&format!("ada@{}", site.authority()), "/", None, "error"),
        (site.authority(), "*", None, "error"),
        (site.authority(), "/silent", Some(0), "HttpResponseTimeout"),
    ] {
        let call = json!({ "wasip2": { "authority": authority, "path": path, "timeout_ms": timeout_ms } });
        let answer = site.call(call).await.text();
        assert!(answer.contains(error), "{path}: {answer}");
    }
    assert_eq!(site.answered(), 0);
}

#[tokio::test]
#[ignore = "waits out a minute of silence: make test-all"]
async fn an_origin_that_never_accepts_answers_or_goes_on_is_given_up() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(0).unwrap();
    let full = listener.local_addr().unwrap();
    // The kernel ignores the next ones, since this one fills the queue.
    let _waiting = tokio::net::TcpStream::connect(full).await.unwrap();
    let (site, other) = (Granted::start().await, Granted::at(format!("http://{full}")).await);
    let get = |site: &Granted, path: &str| json!({ "http": { "url": format!("{}{path}", site.origin) } });
    let unaccepted = json!({ "wasip2": { "authority": other.authority(), "path": "/" } });
    let (unaccepted, unanswered, unfinished) =
        tokio::join!(other.call(unaccepted), site.call(get(&site, "/silent")), site.call(get(&site, "/endless")));
    assert!(unaccepted.text().contains("ConnectionTimeout"));
    assert_eq!([unanswered.error().0, unfinished.error().0], ["pipeline_error"; 2]);
    site.host.wait_for_log("Timeout").await;
    site.host.wait_for_log("HttpResponseIncomplete").await;
    at_rest(&site.host).await;
}
