//! Another caller's thread acts as an unknown one on every route.

use super::*;

struct Person<'a> {
    host: &'a TestHost,
    token: String,
}

impl Person<'_> {
    async fn send(&self, method: &str, path: &str, body: &Value) -> reqwest::Response {
        let request = client().request(method.parse().unwrap(), self.host.url(path)).bearer_auth(&self.token);
        if method == "GET" { request } else { request.json(body) }.send().await.unwrap()
    }

    async fn ask(&self, method: &str, path: &str, body: &Value) -> (u16, String) {
        let response = self.send(method, path, body).await;
        (response.status().as_u16(), response.text().await.unwrap())
    }

    async fn run(&self, thread: &str, message: Value) -> Stream {
        Stream::new(self.send("POST", "/agent/default/run", &run_input(thread, &[message])).await).await
    }

    /// What each route that names a thread answers.
    async fn try_every_route(&self, thread: &str, file: &str) -> Vec<(u16, String)> {
        let input = json!({ "threadId": thread, "name": "taken" });
        let mut answers = Vec::new();
        for (method, path) in [
            ("GET", "/threads".to_owned()),
            ("GET", format!("/threads/{thread}/messages")),
            ("GET", format!("/threads/{thread}/events")),
            ("GET", format!("/threads/{thread}/state")),
            ("PATCH", format!("/threads/{thread}")),
            ("POST", format!("/threads/{thread}/archive")),
            ("DELETE", format!("/threads/{thread}")),
            ("POST", "/agent/default/connect".to_owned()),
            ("POST", format!("/agent/default/stop/{thread}")),
            ("GET", format!("/threads/{thread}/files/{file}")),
            ("GET", format!("/{thread}/messages")),
            ("GET", format!("/{thread}/stream")),
            ("POST", format!("/{thread}/stop")),
        ] {
            answers.push(self.ask(method, &path, &input).await);
            let params = json!({ "path": path, "httpMethod": method });
            let envelope = json!({ "method": "resource/request", "params": params, "body": input });
            answers.push(self.ask("POST", "/", &envelope).await);
        }
        for method in ["agent/connect", "agent/stop"] {
            let params = json!({ "agentId": "default", "threadId": thread });
            answers.push(self.ask("POST", "/", &json!({ "method": method, "params": params, "body": input })).await);
        }
        answers
    }
}

#[tokio::test]
async fn nobody_reaches_another_persons_thread() {
    let hangs = |body: &Value| body.to_string().contains("hang on");
    let model =
        ScriptedModel::start(move |it| if hangs(it) { Script::new().token("so").hang() } else { Script::says(["ok"]) });
    let model = model.await;
    let auth = "{ api-keys: [{ id: ann, key: '${KEY}' }], \
                jwt: [{ issuer: shop, secret: '${SECRET}' }, { issuer: bank, secret: '${SECRET}' }] }";
    let setup =
        guarded(auth).model(&model).and("agents: [{ id: a, type: react, model: { provider: openai, model: m } }]");
    let yaml = std::fs::read_to_string(setup.path("helix.yaml")).unwrap().replace("wasm://mirror", "agent://a");
    let host = setup.file("helix.yaml", yaml).start().await;
    let person = |token| Person { host: &host, token };

    let ann = person(signed(json!({})));
    let upload = client().post(host.url("/uploads")).bearer_auth(&ann.token).body("private figures");
    let receipt: Value = upload.send().await.unwrap().json().await.unwrap();
    let file = receipt["url"].as_str().unwrap();
    let part = json!({ "type": "document", "source": { "type": "url", "value": file, "mimeType": "text/plain" } });
    ann.run("1", user("u1", json!([{ "type": "text", "text": "private words" }, part]))).await.finish().await;
    assert!(model.last_messages()[0].contains("private figures"));
    let mut live = ann.run("1", user("u2", "hang on")).await;
    live.until("TEXT_MESSAGE_CONTENT").await;

    // Another subject, the same subject from another issuer, and a key holder of the same name.
    for other in [signed(json!({ "sub": "bob" })), signed(json!({ "iss": "bank" })), KEY.into()].map(person) {
        let answers = other.try_every_route("1", file).await;
        assert_eq!(answers, other.try_every_route("unknown", file).await);
        assert!(!format!("{answers:?}").contains("private"), "{answers:?}");

        other.run("1", user("u3", json!([part]))).await.finish().await.text();
        let ui_message = json!({ "id": "u4", "role": "user", "parts": [{ "type": "text", "text": "hi" }] });
        assert_eq!(other.ask("POST", "/", &json!({ "id": "1", "messages": [ui_message] })).await.0, 200);
        assert_eq!(other.ask("POST", "/", &run_input("1", &[user("u5", "hi")])).await.0, 200);
        let surface = client().get(host.url2("/?message=hi")).header("x-helix-session", "1").bearer_auth(&other.token);
        Stream::new(surface.send().await.unwrap()).await.all().await;
    }
    let prompts: Vec<_> = model.requests()[2..].iter().map(|request| request.body.to_string()).collect();
    assert_eq!(prompts.len(), 12);
    assert!(prompts.iter().all(|prompt| !prompt.contains("private")), "{prompts:?}");

    assert_eq!(ann.ask("POST", "/1/stop", &json!({})).await.1, r#"{"stopped":true}"#);
    live.finish().await;
    assert!(ann.ask("GET", "/threads", &json!({})).await.1.contains(r#""name":"private words""#));
    assert_eq!(ann.ask("GET", &format!("/threads/1/files/{file}"), &json!({})).await.1, "private figures");

    succeeds(host.setup.run(&["sessions", "erase", "--owner", "jwt:shop#ann"]).await);
    assert!(!ann.ask("GET", "/1/messages", &json!({})).await.1.contains("private"));
    assert!(person(KEY.into()).ask("GET", "/1/messages", &json!({})).await.1.contains("u4"));
}
