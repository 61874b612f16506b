//! Whatever a person attaches reaches the model as the right text or media, or as a note of why not.

mod cache;
mod limits;
pub mod make;
mod messages;
mod ocr;
mod office;
mod pdfs;
mod texts;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Events, Setup, TestHost, new_thread, run_input, user};

const PDF: &str = "application/pdf";
const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

const PROMPT: &str = "Read this.";

async fn echo_host() -> TestHost {
    Setup::guest("echo", "").start().await
}

/// An AG-UI part.
fn file(name: &str, label: &str, bytes: impl AsRef<[u8]>) -> Value {
    let source = json!({ "type": "data", "value": BASE64_STANDARD.encode(bytes), "mimeType": label });
    json!({ "type": "document", "source": source, "metadata": { "filename": name } })
}

fn prompt_with(id: &str, files: impl IntoIterator<Item = Value>) -> Value {
    user(id, Vec::from_iter([json!({ "type": "text", "text": PROMPT })].into_iter().chain(files)))
}

async fn send(host: &TestHost, files: impl IntoIterator<Item = Value>) -> Events {
    host.run(&run_input(&new_thread(), &[prompt_with("u1", files)])).await
}

/// What an echo host made of the files.
async fn read(host: &TestHost, files: impl IntoIterator<Item = Value>) -> String {
    send(host, files).await.text().strip_prefix(PROMPT).unwrap().trim_start().to_owned()
}

/// The text of a file that was read in full, without its label.
async fn text_of(host: &TestHost, label: &str, bytes: impl AsRef<[u8]>) -> String {
    let reply = read(host, [file("upload", label, bytes)]).await;
    let text = reply.strip_prefix("[File \"upload\"]\n").and_then(|rest| rest.strip_suffix("\n[End of file]"));
    text.unwrap_or_else(|| panic!("not read in full: {reply}")).to_owned()
}

fn steps(events: &Events) -> Vec<&str> {
    events.of("STEP_STARTED").iter().map(|event| event["stepName"].as_str().unwrap()).collect()
}
