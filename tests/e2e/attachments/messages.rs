//! The shapes that files come in, and what the model gets for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::make::{self, SENTENCE};
use super::{PDF, echo_host, file, prompt_with, read, send};
use crate::support::{ScriptedModel, Setup, new_thread, run_input, serve, user};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\npixels";
const JPEG: &[u8] = b"\xff\xd8\xffpixels";
const WAV: &[u8] = b"RIFF\0\0\0\0WAVEsamples";

/// In base64 it needs padding, and both of the letters in which the alphabets differ.
const NOTE: &str = "ok?>>>???~";

fn old_part(key: &str, value: impl Into<Value>) -> Value {
    json!({ "type": "binary", "mimeType": "text/plain", "filename": "a.txt", key: value.into() })
}

fn link(kind: &str, url: &str) -> Value {
    json!({ "type": kind, "source": { "type": "url", "value": url } })
}

#[tokio::test]
async fn every_shape_gives_the_same_text_and_two_shapes_count_once() {
    let host = echo_host().await;
    let base64 = BASE64_STANDARD.encode(NOTE);
    let data_url = format!("data:text/plain;base64,{base64}");
    let shapes = [
        vec![file("a.txt", "text/plain", NOTE)],
        vec![old_part("data", &*base64)],
        vec![old_part("data", BASE64_URL_SAFE_NO_PAD.encode(NOTE))],
        vec![old_part("data", format!("{}\r\n{}\n", &base64[..4], &base64[4..]))],
        vec![old_part("data", &*data_url)],
        vec![old_part("url", &*data_url)],
        vec![old_part("url", "DATA:,ok%3F%3E%3E%3E???~")],
        vec![file("a.txt", "text/plain", NOTE), old_part("data", &*base64)],
        vec![link("document", &data_url), old_part("data", &*base64)],
    ];
    for parts in shapes {
        assert_eq!(read(&host, parts.clone()).await, format!("[File \"a.txt\"]\n{NOTE}\n[End of file]"), "{parts:?}");
    }
    let twins = read(&host, [file("a.txt", "", NOTE), file("b.txt", "", NOTE)]).await;
    assert_eq!(twins.matches(NOTE).count(), 2);
}

#[tokio::test]
async fn broken_base64_is_a_400_that_names_the_file() {
    let host = echo_host().await;
    for part in [old_part("data", "not*base64"), old_part("url", "data:;base64,*"), old_part("url", "data:text/plain")]
    {
        let response = host.post("/", &run_input(&new_thread(), &[prompt_with("u1", [part])])).await;
        assert_eq!(response.status(), 400);
        assert!(response.text().await.unwrap().contains("a.txt"));
    }
}

#[tokio::test]
async fn files_alone_get_a_prompt_by_their_dominant_type() {
    let host = echo_host().await;
    let (image, sound, text) = (|name| file(name, "", PNG), |name| file(name, "", WAV), |name| file(name, "", NOTE));
    let cases = [
        (vec![image("a")], "Analyze this image and describe what you see."),
        (vec![json!({ "type": "text", "text": " " }), sound("a")], "Transcribe this audio"),
        (vec![text("a")], "Analyze this document"),
        (vec![text("a"), image("b"), image("c")], "Analyze these images"),
        (vec![image("a"), text("b"), text("c")], "Analyze these documents"),
    ];
    for (parts, prompt) in cases {
        let reply = host.run(&run_input(&new_thread(), &[user("u1", parts)])).await.text();
        assert!(reply.starts_with(prompt), "{reply}");
    }
}

#[tokio::test]
async fn media_reach_the_model_in_its_format_and_under_their_true_type() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = Setup::agent(&model, "").start().await;
    send(&host, [file("photo.png", "image/png", JPEG), file("memo", "audio/x-wav", WAV)]).await.text();
    let body = model.requests().pop().unwrap().body;
    let parts = &body["messages"].as_array().unwrap().last().unwrap()["content"];
    assert_eq!(parts[1]["image_url"]["url"], format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(JPEG)));
    assert_eq!(parts[2]["input_audio"], json!({ "data": BASE64_STANDARD.encode(WAV), "format": "wav" }));
}

#[tokio::test]
async fn a_clients_url_is_never_fetched() {
    let fetches = Arc::new(AtomicUsize::new(0));
    let count = fetches.clone();
    let origin = serve(axum::Router::new().fallback(async move || _ = count.fetch_add(1, Ordering::SeqCst))).await;
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = Setup::agent(&model, "").start().await;
    let parts = [
        link("image", &format!("{origin}/cat")),
        link("document", &format!("{origin}/a.pdf")),
        link("image", "blob:1"),
    ];
    send(&host, parts).await.text();
    let prompt = model.last_messages().pop().unwrap();
    assert!(prompt.contains(&format!(r#""url":"{origin}/cat""#)), "{prompt}");
    assert_eq!(prompt.matches("it was sent as a link").count(), 2, "{prompt}");
    assert_eq!(fetches.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn earlier_files_reach_the_model_whether_sent_again_or_stored() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let mut host = Setup::agent(&model, "").start().await;
    let thread = new_thread();
    let first = prompt_with("u1", [file("a.pdf", PDF, make::text_pdf(SENTENCE)), file("a.png", "image/png", PNG)]);
    let answer = host.run(&run_input(&thread, std::slice::from_ref(&first))).await.as_message();
    let sees_both = || {
        let seen = model.last_messages().concat();
        assert!(seen.contains(SENTENCE) && seen.contains(&BASE64_STANDARD.encode(PNG)), "{seen}");
    };
    host.run(&run_input(&thread, &[first, answer, user("u2", "Sent again")])).await.text();
    sees_both();
    host.run(&run_input(&thread, &[user("u3", "From the cache")])).await.text();
    sees_both();
    host.restart().await;
    host.run(&run_input(&thread, &[user("u4", "From the store")])).await.text();
    sees_both();
}
