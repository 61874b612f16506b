//! OCR, against mocks of docling-serve and Mistral.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::make::{self, SENTENCE};
use super::{PDF, file, prompt_with, read, send, steps, text_of};
use crate::support::{Script, ScriptedModel, Setup, TestHost, free_port, new_thread, run_input};

fn docling(status: &str, markdown: impl Into<Value>) -> Script {
    let errors = json!([{ "error_message": "an inner detail" }]);
    Script::status(200, &json!({ "document": { "md_content": markdown.into() }, "status": status, "errors": errors }))
}

/// With OCR left to `yaml`.
fn setup(yaml: &str) -> Setup {
    Setup::guest("echo", "").and(yaml).env("HELIX_OCR_BACKEND", "")
}

async fn host_with(endpoint: &str) -> TestHost {
    setup(&format!("helix: {{ ocr: {{ endpoint: '{endpoint}', api_key: secret-key }} }}")).start().await
}

#[tokio::test]
async fn a_scan_goes_to_docling_once_and_comes_back_without_images() {
    let markdown =
        "# Lease\n![Image](data:image/png;base64,AAAA+/==)<!-- image -->Rent data:image/jpeg;base64,BBBB is due";
    let ocr = ScriptedModel::playing([docling("success", markdown)]).await;
    let host = host_with(&ocr.base_url).await;
    for _ in 0..2 {
        assert_eq!(text_of(&host, PDF, make::scanned_pdf()).await, "# Lease\nRent  is due");
    }
    let [request] = &ocr.requests()[..] else { panic!("not one request") };
    assert_eq!(request.uri, "/v1/convert/source");
    assert_eq!(request.headers["x-api-key"], "secret-key");
    let source = json!({ "kind": "file", "filename": "upload.pdf", "base64_string": BASE64_STANDARD.encode(make::scanned_pdf()) });
    let options = json!({
        "to_formats": ["md"], "do_ocr": true, "force_ocr": true,
        "image_export_mode": "placeholder", "include_images": false, "document_timeout": 110,
    });
    assert_eq!(request.body, json!({ "sources": [source], "target": { "kind": "inbody" }, "options": options }));
}

#[tokio::test]
async fn only_short_garbled_and_scanned_pdfs_go_to_ocr() {
    let ocr = ScriptedModel::start(|_| docling("success", "Recognized")).await;
    let host = host_with(&ocr.base_url).await;
    let stamped = make::Pdf::of(&[&(make::SCAN.to_owned() + &make::line(50, 770, SENTENCE))]).bytes();
    for pdf in [make::text_pdf(&"a".repeat(49)), make::garbled_pdf(), stamped] {
        assert_eq!(text_of(&host, PDF, pdf).await, "Recognized");
    }
    let bomb = make::Pdf { pages: vec![make::bomb_stream()], ..make::Pdf::default() }.bytes();
    for bytes in [make::text_pdf(&"a".repeat(50)), make::locked_pdf(), bomb, make::docx("")] {
        read(&host, [file("a", "", bytes)]).await;
    }
    assert_eq!(ocr.requests().len(), 3);
}

#[tokio::test]
async fn a_failure_is_told_is_not_retried_within_the_run_and_is_not_cached() {
    let failures = [
        docling("failure", "half a page"),
        docling("skipped", Value::Null),
        Script::status(504, &json!({ "detail": "an inner detail" })),
        Script::status(200, &json!("not a reply")),
    ];
    let count = failures.len();
    let ocr = ScriptedModel::playing(failures.into_iter().chain([docling("success", "At last")])).await;
    let host = host_with(&ocr.base_url).await;
    for attempt in 1..=count {
        let reply = read(&host, [file("a.pdf", PDF, make::scanned_pdf())]).await;
        assert!(
            reply.contains("could not be read: its pages are scanned images, and the OCR service failed."),
            "{reply}"
        );
        assert_eq!(ocr.requests().len(), attempt);
    }
    assert_eq!(text_of(&host, PDF, make::scanned_pdf()).await, "At last");
    host.wait_for_log("504").await;
    assert!(!host.log().contains("secret-key"));
}

#[tokio::test]
async fn with_a_dead_port_the_extracted_text_is_kept() {
    let host = host_with(&format!("http://127.0.0.1:{}", free_port())).await;
    assert_eq!(text_of(&host, PDF, make::text_pdf("Short")).await, "Short");
    let reply = read(&host, [file("a.pdf", PDF, make::garbled_pdf())]).await;
    assert!(reply.contains(SENTENCE) && reply.contains("garbled text, and the OCR service failed"), "{reply}");
}

#[tokio::test]
async fn an_empty_or_partial_result_says_so() {
    let cases = [
        (docling("success", Value::Null), make::scanned_pdf(), "and OCR found no text"),
        (docling("partial_success", "One"), make::scanned_pdf(), "One\n[Text may be missing or wrong: OCR could not"),
        (docling("partial_success", "One"), make::garbled_pdf(), SENTENCE),
    ];
    for (script, pdf, expected) in cases {
        let ocr = ScriptedModel::playing([script]).await;
        let reply = read(&host_with(&ocr.base_url).await, [file("a.pdf", PDF, pdf)]).await;
        assert!(reply.contains(expected), "{reply}");
    }
}

#[tokio::test]
async fn the_run_starts_and_shows_its_steps_before_ocr_answers() {
    let gate = Arc::new(Semaphore::new(0));
    let ocr = ScriptedModel::playing([docling("success", "Late").gate(&gate)]).await;
    let host = host_with(&ocr.base_url).await;
    let input = run_input(&new_thread(), &[prompt_with("u1", [file("a.pdf", PDF, make::scanned_pdf())])]);
    let mut stream = host.open(&input).await;
    assert_eq!(stream.until("STEP_STARTED").await["stepName"], "Reading \"a.pdf\"");
    assert_eq!(stream.until("STEP_STARTED").await["stepName"], "Running OCR on \"a.pdf\"");
    gate.add_permits(1);
    assert!(stream.finish().await.text().contains("Late"));
}

#[tokio::test]
async fn ocr_that_stalled_does_not_hold_up_later_turns() {
    let slow = axum::Router::new().fallback(async || {
        tokio::time::sleep(std::time::Duration::from_millis(10_100)).await;
        http::StatusCode::GATEWAY_TIMEOUT
    });
    let host = host_with(&crate::support::serve(slow).await).await;
    let scan = || [file("a.pdf", PDF, make::scanned_pdf())];
    assert_eq!(steps(&send(&host, scan()).await).len(), 2);
    let later = host.run(&run_input(&new_thread(), &[prompt_with("u1", scan()), prompt_with("u2", [])])).await;
    assert_eq!(steps(&later), [""; 0]);
    let mut attached_again = host.open(&run_input(&new_thread(), &[prompt_with("u1", scan())])).await;
    assert_eq!(attached_again.until("STEP_STARTED").await["stepName"], "Running OCR on \"a.pdf\"");
}

#[tokio::test]
async fn mistral_gets_its_own_request_and_its_pages_are_put_in_order() {
    let pages = json!({ "pages": [{ "index": 1, "markdown": "Two" }, { "index": 0, "markdown": "One" }] });
    let ocr = ScriptedModel::playing([Script::status(200, &pages)]).await;
    let yaml = format!("helix: {{ ocr: {{ backend: mistral, endpoint: '{}', api_key: k }} }}", ocr.base_url);
    assert_eq!(text_of(&setup(&yaml).start().await, PDF, make::scanned_pdf()).await, "One\n\nTwo");
    let request = ocr.requests().pop().unwrap();
    assert_eq!((request.uri.path(), request.headers["authorization"].as_bytes()), ("/v1/ocr", &b"Bearer k"[..]));
    let url = format!("data:application/pdf;base64,{}", BASE64_STANDARD.encode(make::scanned_pdf()));
    let document = json!({ "type": "document_url", "document_url": url });
    assert_eq!(
        request.body,
        json!({ "model": "mistral-ocr-latest", "document": document, "include_image_base64": false })
    );
}

#[tokio::test]
async fn settings_may_be_dotted_and_the_environment_wins() {
    let ocr = ScriptedModel::start(|_| docling("success", "Recognized")).await;
    let origin = ocr.base_url.trim_end_matches("v1");
    let setups = [
        setup(&format!("helix.ocr.endpoint: {origin}\nhelix.ocr.api_key: k")),
        setup(&format!("helix.ocr: {{ endpoint: '{origin}', api-key: k }}")),
        setup(&format!("helix: {{ ocr.endpoint: '{origin}v1/convert/source', ocr.api_key: k }}")),
        setup(&format!("helix.ocr: {{ backend: none, endpoint: 'http://127.0.0.1:{}', api_key: old }}", free_port()))
            .env("HELIX_OCR_BACKEND", "docling")
            .env("HELIX_OCR_ENDPOINT", origin)
            .env("HELIX_OCR_API_KEY", "k"),
    ];
    for setup in setups {
        assert_eq!(text_of(&setup.start().await, PDF, make::scanned_pdf()).await, "Recognized");
        let request = ocr.requests().pop().unwrap();
        assert_eq!((request.uri.path(), request.headers["x-api-key"].as_bytes()), ("/v1/convert/source", &b"k"[..]));
    }
}

#[tokio::test]
async fn a_wrong_setting_says_what_to_do() {
    let cases = [
        ("helix.ocr.backend: tesseract", "docling, mistral or none"),
        ("helix.ocr.backend: mistral", "HELIX_OCR_API_KEY"),
        ("helix.ocr.endpoint: localhost:5001", "starts with http://"),
        ("helix.ocr.backend: none\nhelix: { ocr: { backend: none } }", "is also set on line"),
    ];
    for (yaml, advice) in cases {
        let mistake = setup(yaml).mistake().await;
        assert!(mistake.contains(advice), "{mistake}");
    }
}
