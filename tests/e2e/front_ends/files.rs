//! Uploads, and threads too large for one event.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const MIB: usize = 1 << 20;

async fn mirror(parameters: &str) -> TestHost {
    let trigger = format!("{{ uri: 'agui://127.0.0.1:${{PORT}}/?{parameters}' }}");
    let setup = Setup::new("pipelines: [{ id: mirror, source: '${GUESTS}/mirror.wasm' }]");
    setup
        .and(&format!("workflows: [{{ id: chat, trigger: {trigger}, steps: [target: 'wasm://mirror'] }}]"))
        .start()
        .await
}

async fn upload(host: &TestHost, content: impl Into<reqwest::Body>) -> (u16, Value) {
    let response = client().post(host.url("/uploads")).body(content).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

fn document(kind: &str, value: &Value, media_type: &str) -> Value {
    let source = json!({ "type": kind, "value": value, "mimeType": media_type });
    json!([{ "type": "document", "source": source, "metadata": { "filename": "notes" } }])
}

#[tokio::test]
async fn a_file_past_the_body_cap_reaches_the_pipeline_by_its_reference() {
    let host = mirror("maxBody=2KiB").await;
    let content = "tide tables ".repeat(1000);
    let (status, receipt) = upload(&host, content.clone()).await;
    assert_eq!((status, &receipt["size"]), (201, &json!(content.len())));
    let thread = new_thread();
    let prompt = user("u1", document("url", &receipt["url"], "text/plain"));
    let exchange = host.run(&run_input(&thread, std::slice::from_ref(&prompt))).await.json();
    assert!(exchange["body"].as_str().unwrap().contains(content.trim()));
    assert_eq!(reloaded(&host, &thread).await[0], prompt);

    let file =
        |thread| client().get(host.url(&format!("/threads/{thread}/files/{}", receipt["url"].as_str().unwrap())));
    let download = file(thread).send().await.unwrap();
    assert_eq!(download.headers()["content-disposition"], "attachment");
    assert_eq!(download.text().await.unwrap(), content);
    assert_eq!(file(new_thread()).send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn uploads_have_a_limit_and_a_quota_that_sending_them_frees() {
    let host = mirror("maxUpload=8KiB&uploadQuota=20KiB").await;
    assert_eq!(upload(&host, "x".repeat(8193)).await.0, 413);
    let (_, first) = upload(&host, "a".repeat(8192)).await;
    assert_eq!(upload(&host, "b".repeat(8192)).await.0, 201);
    let (status, refusal) = upload(&host, "c".repeat(8192)).await;
    assert!(status == 413 && refusal["message"].as_str().unwrap().contains("may total"), "{refusal}");
    let elsewhere = client().post(host.url("/uploads")).header("x-forwarded-for", "192.0.2.1");
    assert_eq!(elsewhere.body("d".repeat(8192)).send().await.unwrap().status(), 201);
    host.run(&run_input(&new_thread(), &[user("u1", document("url", &first["url"], "text/plain"))])).await.text();
    assert_eq!(upload(&host, "c".repeat(8192)).await.0, 201);

    let form = client().post(host.url("/uploads")).header("content-type", "multipart/form-data; boundary=x");
    assert_eq!(form.send().await.unwrap().status(), 400);
    let made_up = user("u1", document("url", &json!("helix-file:../secret:1"), "text/plain"));
    assert_eq!(host.post("/", &run_input(&new_thread(), &[made_up])).await.status(), 400);
}

#[tokio::test]
async fn a_reload_of_large_files_fits_one_event_and_is_no_edit() {
    let (host, thread) = (Setup::guest("echo", "").start().await, new_thread());
    for byte in 0xf0..0xf4 {
        let data = json!(BASE64_STANDARD.encode(vec![byte; 3 * MIB]));
        let prompt = user(&format!("u{byte}"), document("data", &data, "application/octet-stream"));
        host.run(&run_input(&thread, &[prompt])).await.text();
    }
    let mut messages = reloaded(&host, &thread).await;
    assert!(json!(messages).to_string().len() < 6 * MIB);
    let sources: Vec<_> = messages.iter().step_by(2).map(|prompt| &prompt["content"][0]["source"]["type"]).collect();
    assert_eq!(sources, ["url", "url", "url", "data"]);
    messages.push(user("next", "next"));
    host.run(&run_input(&thread, &messages)).await.text();

    let mut ui_messages = get(&host, &format!("/{thread}/messages")).await["messages"].take();
    ui_messages.as_array_mut().unwrap().push(ui_message("last", "user", "last"));
    open(&host, "/", &json!({ "id": thread, "messages": ui_messages })).await.all().await;
    let after = reloaded(&host, &thread).await;
    assert!(after.len() == 12 && after[..9] == messages[..], "{} messages", after.len());
}

#[tokio::test]
async fn a_reload_of_much_text_shows_the_newest_and_loses_none() {
    let (host, thread) = (Setup::guest("echo", "").start().await, new_thread());
    for (id, size) in [("a", 3), ("b", 3), ("c", 9), ("d", 3)] {
        host.run(&run_input(&thread, &[user(id, id.repeat(size * MIB)), user(&id.repeat(2), "hi")])).await.text();
    }
    let mut messages = reloaded(&host, &thread).await;
    let prompts = messages.iter().filter(|message| message["role"] == "user");
    assert_eq!(Vec::from_iter(prompts.map(|prompt| &prompt["id"])), ["aa", "b", "bb", "cc", "d", "dd"]);
    messages.push(user("e", "next"));
    host.run(&run_input(&thread, &messages)).await.text();
    let export = succeeds(host.setup.run(&["sessions", "export", &thread]).await);
    assert!(["a", "b", "c", "d", "e"].iter().all(|id| export.contains(&format!("\"{id}\""))));
}
