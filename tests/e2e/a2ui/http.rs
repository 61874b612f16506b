//! The endpoint's parameters, headers and refusals.

use reqwest::Method;
use serde_json::json;

use super::client::{ask, click, get, reply, shown, surfaces, texts};
use crate::support::{ScriptedModel, Setup, client, new_thread};

fn saying_headers(parameters: &str) -> Setup {
    Setup::new(&format!(
        "workflows:
  - id: ui
    trigger: {{ uri: 'a2ui://127.0.0.1:${{PORT}}/ui?{parameters}' }}
    steps:
      - transform:
          starlang: >
            [header('HelixStream'), header('HelixA2UISurfaceID'), header('HelixA2UIEventType'),
            header('HelixA2UIComponentID')].join(',')"
    ))
}

#[tokio::test]
async fn a_get_streams_on_the_surface_that_it_names_and_echoes_the_session() {
    let host = saying_headers("name=shop").start().await;
    let url = host.url("/ui");
    assert_eq!(shown(&ask(&url, &[("message", "hi")]).await), ["true,main,,"]);
    let named = surfaces(&ask(&url, &[("message", "hi"), ("surface", "orders")]).await);
    assert_eq!((named.len(), texts(&named["orders"], "root")), (1, vec!["true,orders,,".into()]));

    let headers = async |request: reqwest::RequestBuilder| request.send().await.unwrap().headers().clone();
    let by_query = headers(get(&url, &[("message", "hi"), ("session", "from-query")])).await;
    for (name, value) in [("x-helix-session", "from-query"), ("cache-control", "no-cache"), ("x-accel-buffering", "no")]
    {
        assert_eq!(by_query[name], value);
    }
    let both = get(&url, &[("message", "hi"), ("session", "from-query")]).header("x-helix-session", "from-header");
    assert_eq!(headers(both).await["x-helix-session"], "from-header");
    assert_eq!(headers(get(&url, &[("message", "hi")])).await["x-helix-session"].len(), 36);
}

#[tokio::test]
async fn every_shape_of_action_gives_the_same_headers() {
    let host = saying_headers("").start().await;
    let action = json!({"name": "submit", "surfaceId": "cart", "sourceComponentId": "send"});
    let as_in_reference = json!({"userAction": {"type": "submit", "surfaceId": "cart", "componentId": "send"}});
    for body in [json!({"userAction": action}), json!({"version": "1.0", "action": action}), action, as_in_reference] {
        assert_eq!(
            reply(client().post(host.url("/ui")).json(&body)).await,
            (200, json!(",cart,submit,send")),
            "{body}"
        );
    }
    let report = json!({"version": "v0.9", "error": {"code": "VALIDATION_FAILED", "message": "no such icon"}});
    assert_eq!(reply(client().post(host.url("/ui")).json(&report)).await, (200, json!([])));
    host.wait_for_log("no such icon").await;
}

#[tokio::test]
async fn bad_requests_are_refused_with_the_reason() {
    let host = saying_headers("maxBody=1KiB").start().await;
    let url = host.url("/ui");
    for (request, status, words) in [
        (get(&url, &[]), 400, "`?message=`"),
        (get(&url, &[("message", "")]), 400, "`?message=`"),
        (get(&url, &[("message", "hi"), ("version", "v7")]), 400, "v0.8, v0.9"),
        (get(&url, &[("message", "hi"), ("session", "a\r\nb: c")]), 400, "control characters"),
        (get(&url, &[("message", "hi"), ("surface", &"s".repeat(300))]), 400, "256 bytes"),
        (get(&host.url("/ui/more"), &[("message", "hi")]), 404, "path"),
        (client().put(&url), 405, "GET, POST"),
        (client().post(&url).body("{\"userAction\":"), 400, "not valid JSON"),
        (client().post(&url).json(&json!({"hello": 1})), 400, "not an A2UI action"),
        (click(&url, "a", "b", json!({"pad": "x".repeat(2000)})), 413, "limit"),
    ] {
        let (got, body) = reply(request).await;
        assert!(got == status && body["message"].as_str().unwrap().contains(words), "{words}: {got} {body}");
    }
    assert_eq!(client().request(Method::OPTIONS, &url).send().await.unwrap().status(), 204);
}

#[tokio::test]
async fn the_route_sets_the_version_and_the_catalog() {
    let host = saying_headers("version=v1.0&catalogId=https://example.com/catalog").start().await;
    let created = json!({"surfaceId": "main", "catalogId": "https://example.com/catalog"});
    assert_eq!(
        ask(&host.url("/ui"), &[("message", "hi")]).await[1],
        json!({"version": "1.0", "createSurface": created})
    );
    assert_eq!(ask(&host.url("/ui"), &[("message", "hi"), ("version", "v0.9.1")]).await[1]["version"], "v0.9.1");
    assert!(saying_headers("version=v2").mistake().await.contains("v0.8, v0.9"));
}

#[tokio::test]
async fn an_agent_remembers_only_within_a_session() {
    let model = ScriptedModel::saying(&["Noted"]).await;
    let host = Setup::agent(&model, "").start().await;
    let said = || model.last_messages().into_iter().filter(|it| !it.starts_with("system")).collect::<Vec<_>>();
    let session = new_thread();
    for message in ["one", "two"] {
        ask(&host.url2("/"), &[("message", message), ("session", &session)]).await;
    }
    assert_eq!(said(), ["user: one", "assistant: Noted", "user: two"]);

    let anonymous = get(&host.url2("/"), &[("message", "three")]).send().await.unwrap();
    let echoed = anonymous.headers()["x-helix-session"].to_str().unwrap().to_owned();
    anonymous.bytes().await.unwrap();
    ask(&host.url2("/"), &[("message", "four"), ("session", &echoed)]).await;
    assert_eq!(said(), ["user: four"]);
}
