//! Each grant, allowed and refused.

use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Redirect};
use http::{HeaderMap, Method, Uri};
use serde_json::{Value, json};

use super::*;

const ROUTES: &str = "\
- { id: open, trigger: { uri: 'direct://open' }, steps: [transform: { starlang: \"%sl 2.0\\noutput text/plain\\n---\\n'opened'\" }] }
- { id: shut, trigger: { uri: 'direct://shut' }, steps: [log: { message: reached }] }";

/// A web server that keeps the headers it gets. `/away?URL` redirects.
pub struct Site {
    pub origin: String,
    requests: Arc<Mutex<Vec<HeaderMap>>>,
}

impl Site {
    pub async fn start() -> Site {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = requests.clone();
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            kept.lock().unwrap().push(headers);
            match uri.query().filter(|_| uri.path() == "/away") {
                Some(target) => Redirect::temporary(target).into_response(),
                None => format!("{method} {uri} {body}").into_response(),
            }
        };
        Site { origin: serve(axum::Router::new().fallback(answer)).await, requests }
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// Of the last request.
    fn header(&self, name: &str) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        requests.last().unwrap().get_all(name).iter().map(|value| value.to_str().unwrap().to_owned()).collect()
    }
}

async fn call(host: &TestHost, call: Value) -> Events {
    host.say(&call.to_string()).await
}

async fn get(host: &TestHost, url: &str) -> Events {
    call(host, json!({ "http": { "url": url } })).await
}

#[tokio::test]
async fn with_no_grants_a_file_loads_with_warnings_and_every_call_is_refused() {
    let (model, site) = (ScriptedModel::saying(&["hi"]).await, Site::start().await);
    let host = Setup::guest("grants", "").and(ROUTES).model(&model).start().await;
    for interface in ["model", "tools", "routes", "wasi:http"] {
        assert_has(&host.log(), &format!("imports `{interface}`, which wasm://grants is not granted"));
    }
    for asked in
        [json!({ "model": "openai/m" }), json!({ "route": "direct://open" }), json!({ "http": { "url": site.origin } })]
    {
        assert_eq!(call(&host, asked).await.error().0, "denied");
    }
    assert_eq!((model.requests().len(), site.count()), (0, 0));
}

#[tokio::test]
async fn models() {
    let model = ScriptedModel::saying(&["granted"]).await;
    let host = Setup::guest("grants", "allow: { models: [openai/small] }").model(&model).start().await;
    assert_eq!(call(&host, json!({ "model": "openai/small" })).await.text(), "granted");
    let run = call(&host, json!({ "model": "openai/large" })).await;
    assert_eq!(run.error().0, "denied");
    assert_has(run.error().1, "models");
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn routes() {
    let host = Setup::guest("grants", "allow: { routes: ['direct://open'] }").and(ROUTES).start().await;
    assert_has(&call(&host, json!({ "route": "direct://open" })).await.text(), "opened");
    let run = call(&host, json!({ "route": "direct://shut" })).await;
    assert_eq!(run.error().0, "denied");
    assert_has(run.error().1, r#"`allow: { routes: ["direct://shut"] }`"#);
}

#[tokio::test]
async fn tools() {
    let host = Setup::guest("grants", "tools: [target: 'direct://open']").and(ROUTES).start().await;
    let result = |run: &Events| run.of("TOOL_CALL_RESULT")[0]["content"].as_str().unwrap().to_owned();
    let run = call(&host, json!({ "tool": "open" })).await;
    assert_eq!(run.json(), json!(["open"]));
    assert_has(&result(&run), "opened");
    assert_has(&result(&call(&host, json!({ "tool": "shut" })).await), "No tool called `shut`");
}

#[tokio::test]
async fn http_is_granted_by_scheme_host_and_port() {
    let (site, other) = (Site::start().await, Site::start().await);
    let host = Setup::guest("grants", &format!("allow: {{ http: ['{}'] }}", site.origin)).start().await;
    let post = json!({ "url": format!("{}/a?b=c", site.origin), "method": "POST", "body": "text" });
    assert_eq!(call(&host, json!({ "http": post })).await.json()["body"], "POST /a?b=c text");
    for url in
        [other.origin.clone(), site.origin.replace("http", "https"), site.origin.replace("127.0.0.1", "localhost")]
    {
        assert_eq!(get(&host, &url).await.error().0, "denied");
        host.wait_for_log(&format!("add `allow: {{ http: [\"{url}\"] }}`")).await;
    }
    let with_user = json!({ "url": site.origin.replace("//", "//ada@") });
    let [trace, connect] = ["TRACE", "CONNECT"].map(|method| json!({ "url": site.origin, "method": method }));
    for request in [with_user, trace, connect] {
        call(&host, json!({ "http": request })).await.error();
    }
    assert_eq!((site.count(), other.count()), (1, 0));
}

#[tokio::test]
async fn a_secret_goes_to_its_origin_alone_and_no_redirect_carries_it_off() {
    let (site, other) = (Site::start().await, Site::start().await);
    let grants = format!("{{ origin: '{}', headers: {{ x-key: '${{KEY}}' }} }}, '{}'", site.origin, other.origin);
    let host = Setup::guest("grants", &format!("allow: {{ http: [{grants}] }}")).env("KEY", "s3cret").start().await;
    call(&host, json!({ "http": { "url": site.origin, "headers": [["x-key", "the guest's"]] } })).await.text();
    assert_eq!(site.header("x-key"), ["s3cret"]);

    let redirected = get(&host, &format!("{}/away?{}/", site.origin, other.origin)).await.json();
    assert_eq!(redirected, json!({ "status": 307, "location": format!("{}/", other.origin), "body": "" }));
    assert_eq!(other.count(), 0);
    get(&host, &other.origin).await.text();
    assert!(other.header("x-key").is_empty() && !host.log().contains("s3cret"));
}

#[tokio::test]
async fn the_callers_token_is_forwarded_only_where_a_grant_says_so() {
    const SECRET: &str = "a-secret-that-is-long-enough-for-any-of-the-three-hash-functions";
    let (site, other) = (Site::start().await, Site::start().await);
    let grants = format!("{{ origin: '{}', forward-token: true }}, '{}'", site.origin, other.origin);
    let setup = Setup::guest("grants", &format!("allow: {{ http: [{grants}] }}"));
    let auth = format!("chat, trigger: {{ auth: {{ jwt: [{{ issuer: test, secret: {SECRET} }}] }},");
    write(&setup, "helix.yaml", read(&setup, "helix.yaml").replace("chat, trigger: {", &auth));
    let claims = json!({ "iss": "test", "sub": "ada", "exp": jsonwebtoken::get_current_timestamp() + 3600 });
    let key = jsonwebtoken::EncodingKey::from_secret(SECRET.as_bytes()).unwrap();
    let (host, token) = (setup.start().await, jsonwebtoken::encode(&Default::default(), &claims, &key).unwrap());
    for site in [&site, &other] {
        let input = message(&json!({ "http": { "url": site.origin } }).to_string());
        let response = client().post(host.url("/")).bearer_auth(&token).json(&input).send().await.unwrap();
        Stream::new(response).await.finish().await.text();
    }
    assert_eq!(site.header("authorization"), [format!("Bearer {token}")]);
    assert!(other.header("authorization").is_empty());
}

#[tokio::test]
async fn a_guest_floods_neither_a_site_nor_the_log() {
    let (site, other) = (Site::start().await, Site::start().await);
    let host = Setup::guest("grants", &format!("allow: {{ http: ['{}'] }}", site.origin)).start().await;
    for (site, times) in [(&site, 257), (&other, 20)] {
        call(&host, json!({ "http": { "url": site.origin, "times": times } })).await.error();
    }
    assert_eq!((site.count(), other.count()), (256, 0));
    host.wait_for_log("may not call http").await;
    assert_has(&host.log(), "may make 256 HTTP requests");
    assert!(host.log().matches("may not call http").count() <= 8);
}

#[tokio::test]
async fn a_request_with_no_body_is_sent_with_none() {
    let site = Site::start().await;
    let host = Setup::guest("grants", &format!("allow: {{ http: ['{}'] }}", site.origin)).start().await;
    for method in ["GET", "DELETE", "POST"] {
        call(&host, json!({ "http": { "url": site.origin, "method": method } })).await.text();
        assert!(site.header("transfer-encoding").is_empty(), "{method}");
    }
    assert_eq!(site.header("content-length"), ["0"]);
}
