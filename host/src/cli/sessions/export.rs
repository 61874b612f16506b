//! A thread as one line of JSON.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use crate::session::{Store, Thread, ThreadInfo, blobs};

#[derive(Serialize)]
struct Exported<'a> {
    #[serde(flatten)]
    info: ThreadInfo,
    #[serde(flatten)]
    thread: &'a Thread,
    /// In base64, by digest.
    files: BTreeMap<&'a str, String>,
}

pub async fn thread(store: &dyn Store, info: ThreadInfo, out: &mut impl Write) -> anyhow::Result<()> {
    let thread = store.load(&info.key).await?;
    let mut files = BTreeMap::new();
    for blob in thread.messages.iter().flat_map(|message| blobs(message)) {
        if !files.contains_key(blob.digest.as_str())
            && let Some(bytes) = store.file(&info.key, &blob.digest).await?
        {
            files.insert(blob.digest.as_str(), BASE64_STANDARD.encode(bytes));
        }
    }
    serde_json::to_writer(&mut *out, &Exported { info, thread: &thread, files }).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}
