//! What the cache must not do. No request can bring these about at will, so they call the library.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Blob, Chunk, Code, Exchange, Failure, File, Message, Part, Role, RunScope, Sink, Source};
use helix_wasm_host::attachments::{Attachments, OcrConfig, Parser, StoredFiles};
use helix_wasm_host::settings::Text;

use super::make::SENTENCE;

/// Fails with each code in turn, last first, and then reads any file as `SENTENCE`.
struct FailingParser(Mutex<Vec<Code>>);

#[async_trait]
impl Parser for FailingParser {
    async fn run(&self, _: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        match self.0.lock().unwrap().pop() {
            Some(code) => Err(Failure::new(code, "scripted")),
            None => out.push(Chunk::Text(SENTENCE.into())),
        }
    }
}

struct NothingStored;

#[async_trait]
impl StoredFiles for NothingStored {
    async fn bytes(&self, _: &str) -> Result<Option<Bytes>, Failure> {
        Ok(None)
    }

    async fn holds(&self, _: &str) -> Result<bool, Failure> {
        Ok(false)
    }
}

fn attachments(failures: Vec<Code>) -> Attachments {
    let ocr = OcrConfig { backend: Some(Text::literal("none")), ..OcrConfig::default() };
    Attachments::new(ocr, Arc::new(FailingParser(Mutex::new(failures)))).unwrap()
}

fn upload() -> Blob {
    Blob::new(Bytes::from_static(b"%PDF-1.7"))
}

async fn resolve(attachments: &Attachments, blob: Blob) -> Result<String, Failure> {
    let file = File { name: None, media_type: super::PDF.into(), source: Source::Blob(blob) };
    let messages = vec![Arc::new(Message::new("u1", Role::User, vec![Part::File(file)]))];
    let scope = Arc::new(RunScope::new("run".into(), 0, 0, 0));
    Ok(attachments.resolve(messages, &NothingStored, &scope, &mut Vec::new()).await?[0].text().into_owned())
}

#[tokio::test]
async fn naming_a_digest_does_not_give_someone_elses_document() {
    let attachments = attachments(Vec::new());
    assert!(resolve(&attachments, upload()).await.unwrap().contains(SENTENCE));
    let text = resolve(&attachments, Blob { bytes: None, ..upload() }).await.unwrap();
    assert!(text.contains("it is no longer stored") && !text.contains(SENTENCE), "{text}");
}

#[tokio::test]
async fn a_busy_hosts_failure_is_not_held_against_the_file() {
    let attachments = attachments(vec![Code::Deadline, Code::Overloaded]);
    assert_eq!(resolve(&attachments, upload()).await.unwrap_err().code, Code::Overloaded);
    assert!(resolve(&attachments, upload()).await.unwrap().contains("too busy"));
    assert!(resolve(&attachments, upload()).await.unwrap().contains(SENTENCE));
}
