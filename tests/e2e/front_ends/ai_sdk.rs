use super::*;

/// The answer's text.
async fn submit(host: &TestHost, body: Value) -> String {
    let chunks = open(host, "/", &body).await.all().await;
    assert_eq!(chunks.last().unwrap(), &json!({ "type": "finish" }));
    chunks.iter().filter_map(|chunk| chunk["delta"].as_str()).collect()
}

#[tokio::test]
async fn a_trap_ends_the_stream_with_one_error() {
    let host = Setup::guest("misbehave", "").start().await;
    let response = host.post("/", &json!({ "id": new_thread(), "messages": [ui_message("u1", "user", "trap")] })).await;
    assert_eq!(response.headers()["x-vercel-ai-ui-message-stream"], "v1");
    let mut stream = Stream::new(response).await;
    let types: Vec<_> = stream.all().await.iter().map(|chunk| chunk["type"].clone()).collect();
    assert_eq!(types, ["start", "start-step", "text-start", "text-delta", "text-end", "finish-step", "error"]);
    assert!(stream.raw.ends_with(b"data: [DONE]\n\n"));
}

#[tokio::test]
async fn an_apps_own_fields_are_forwarded_whatever_their_names() {
    let host = Setup::guest("mirror", "").start().await;
    let own = json!({ "method": "fast", "context": "page", "tools": ["web"], "state": "Ohio", "threadId": 5 });
    let mut body = json!({ "id": "c", "trigger": "submit-message", "messages": [ui_message("u1", "user", "hi")] });
    json_patch::merge(&mut body, &own);
    let exchange: Value = serde_json::from_str(&submit(&host, body).await).unwrap();
    assert_eq!(exchange["properties"]["helix.agui.forwardedProps"], own);
    assert_eq!(exchange["headers"]["HelixAGUIThreadID"], "c");
}

#[tokio::test]
async fn the_host_fills_in_what_a_request_leaves_out_and_doubles_nothing() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let (host, id) = (Setup::agent(&model, "system-prompt: Be brief.").start().await, new_thread());
    let [one, two, three] = ["one", "two", "three"].map(|text| ui_message(text, "user", text));
    submit(&host, json!({ "id": id, "message": one })).await;
    submit(&host, json!({ "id": id, "message": two })).await;
    // As from an app that keeps only the text of its messages.
    let [first, second] = ["a1", "a2"].map(|id| ui_message(id, "assistant", "ok"));
    submit(&host, json!({ "id": id, "messages": [one, first, two, second, three] })).await;
    let expected = ["system: Be brief.", "user: one", "assistant: ok", "user: two", "assistant: ok", "user: three"];
    assert_eq!(model.last_messages(), expected);
}

#[tokio::test]
async fn without_resumable_a_dropped_connection_stops_the_model() {
    let model = ScriptedModel::start(|_| Script::new().token("so").hang()).await;
    let (host, id) = (Setup::agent(&model, "").and("limits: { resume-grace: 1h }").start().await, new_thread());
    let mut stream = open(&host, "/", &json!({ "id": id, "messages": [ui_message("u1", "user", "hi")] })).await;
    stream.until("text-delta").await;
    assert_eq!(client().get(host.url(&format!("/{id}/stream"))).send().await.unwrap().status(), 204);
    drop(stream);
    eventually("the model call to end", async || model.open_replies() == 0).await;
}
