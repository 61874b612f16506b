//! Files that travel apart from their messages. A message names one by a reference, which holds
//! all that a `Blob` needs, so reading it takes no I/O.

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Blob, Code, Failure, File, Source};
use http::{StatusCode, header};
use serde_json::json;

use super::Call;
use crate::attachments::file_from_url;
use crate::run::Client;
use crate::session::sender_at;

const SCHEME: &str = "helix-file:";
const DIGEST_CHARS: usize = 64;

pub fn reference_to(blob: &Blob) -> String {
    format!("{SCHEME}{}:{}", blob.digest, blob.size)
}

/// A file that a message gives by a reference, a `data:` URL or any other URL.
pub fn linked_file(name: Option<String>, media_type: Option<&str>, url: &str) -> Result<File, Failure> {
    let Some(reference) = url.strip_prefix(SCHEME) else { return file_from_url(name, media_type, url) };
    let blob = referred_blob(reference)
        .ok_or_else(|| Failure::bad_request(format!("A `{SCHEME}` URL is not one that this host gave.")))?;
    Ok(File { name, media_type: media_type.unwrap_or_default().to_owned(), source: Source::Blob(blob) })
}

fn referred_blob(reference: &str) -> Option<Blob> {
    let (digest, size) = reference.split_once(':')?;
    let is_digest = digest.len() == DIGEST_CHARS && digest.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    let size = size.parse::<u32>().ok().filter(|_| is_digest)?;
    Some(Blob { digest: digest.to_owned(), size: size as usize, bytes: None })
}

/// Keeps the request's body for a message to name.
pub async fn upload(call: &mut Call) -> Result<Response, Failure> {
    let route = call.route.clone();
    let no_store = || Failure::new(Code::NotFound, "Uploads need a session store, and this host has none.");
    let store = route.runs.store().ok_or_else(no_store)?;
    if call.head.headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"multipart/form-data")) {
        return Err(Failure::bad_request("Send the file itself as the body, not a form that holds it."));
    }
    let bytes = call.read_body(route.endpoint.max_upload).await?;
    let blob = tokio::task::spawn_blocking(|| Blob::new(bytes)).await.map_err(|_| Failure::internal())?;
    let receipt = json!({ "url": reference_to(&blob), "size": blob.size });
    let sender = match Client::of(call.caller.as_ref(), Some(call.client_address())).ok_or_else(Failure::internal)? {
        Client::Owner(owner) => owner,
        Client::Address(address) => sender_at(address),
    };
    store.upload(&sender, blob, route.endpoint.upload_quota).await?;
    Ok((StatusCode::CREATED, Json(receipt)).into_response())
}

/// Gives a file that a message of the thread names, as bytes that no browser will run.
pub async fn download(call: &Call, thread_id: &str, reference: &str) -> Result<Response, Failure> {
    let (runs, key) = (&call.route.runs, call.thread_key(thread_id));
    let unknown = || Failure::new(Code::NotFound, "The thread has no such file.");
    let blob = reference.strip_prefix(SCHEME).and_then(referred_blob).ok_or_else(unknown)?;
    let (messages, source) = (runs.view(&key).await?.messages, Source::Blob(blob.clone()));
    let is_named = messages.iter().flat_map(|message| message.files()).any(|file| file.source == source);
    let store = runs.store().filter(|_| is_named).ok_or_else(unknown)?;
    let bytes = store.file(&key, &blob.digest).await?.ok_or_else(unknown)?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, bytes).into_response())
}
