//! What every store does. Errors are safe to show a client; their detail is in the log.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Blob, Code, Failure, Message, Source};
use serde::Serialize;

use super::Peers;

/// Time enough to attach a file, leave, and send the message the next morning.
pub(super) const UPLOAD_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// A file that is still nobody's after this long was being written when its host died.
pub(super) const STAGING_LIFETIME: Duration = Duration::from_secs(60 * 60);
/// Charged for even the smallest upload, so that a quota bounds their number too.
pub(super) const MIN_UPLOAD_CHARGE: u64 = 4096;
/// How much one step moves. A store does one thing at a time, so this is how long others may have
/// to wait: well under a millisecond.
pub(super) const STEP_BYTES: usize = 256 * 1024;
/// More than a sidebar shows, and one step's work.
const MAX_PAGE: usize = 500;
/// No owner's name begins so.
const AT_ADDRESS: &str = "address:";

#[derive(Clone, Debug, Default, Hash, PartialEq, Eq, Serialize)]
pub struct ThreadKey {
    /// Empty where the route has no `auth:`.
    pub owner: String,
    pub id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Thread {
    pub messages: Vec<Arc<Message>>,
    pub records: HashMap<String, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The thread had messages when its run loaded it. If it has since been erased, the change goes with it.
    pub continues: bool,
    /// Ids of messages to take out, before `messages` go in.
    pub remove: Vec<String>,
    /// A known id is replaced in place; a new one goes to the end.
    pub messages: Vec<Arc<Message>>,
    /// None removes the record.
    pub records: Vec<(String, Option<String>)>,
    /// Used only while the thread has none.
    pub title: Option<String>,
    /// Used only while the thread has none.
    pub agent: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ThreadInfo {
    #[serde(flatten)]
    pub key: ThreadKey,
    pub title: Option<String>,
    pub agent: String,
    pub archived: bool,
    #[serde(with = "humantime_serde")]
    pub created: SystemTime,
    #[serde(with = "humantime_serde")]
    pub updated: SystemTime,
}

#[derive(Clone, Debug, Default)]
pub struct ThreadQuery {
    /// Only this agent's threads.
    pub agent: Option<String>,
    pub include_archived: bool,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// None asks for as many as a page holds.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct ThreadPage {
    pub threads: Vec<ThreadInfo>,
    /// None on the last page.
    pub next: Option<String>,
}

/// None leaves a field as it is.
#[derive(Clone, Debug, Default)]
pub struct ThreadEdit {
    pub title: Option<String>,
    pub archived: Option<bool>,
}

/// A thread that has expired acts as an unknown one.
#[async_trait]
pub trait Store: Send + Sync {
    /// Empty if the thread is unknown. Blobs come without their bytes.
    async fn load(&self, key: &ThreadKey) -> Result<Thread, Failure>;

    /// Applies all of the change or none, and returns once it would survive `kill -9`. Each blob's
    /// bytes are kept once per thread; a blob without bytes takes over the owner's upload; a file
    /// that no message names any more is freed.
    async fn commit(&self, key: &ThreadKey, change: Change) -> Result<(), Failure>;

    async fn record(&self, key: &ThreadKey, name: &str) -> Result<Option<String>, Failure>;

    /// Writes `next` (None removes the record) only if the record is still `expected`.
    async fn compare_and_set(
        &self,
        key: &ThreadKey,
        name: &str,
        expected: Option<&str>,
        next: Option<&str>,
    ) -> Result<bool, Failure>;

    /// The thread's file, or else its owner's upload.
    async fn file(&self, key: &ThreadKey, digest: &str) -> Result<Option<Bytes>, Failure>;

    /// Whether [`Store::file`] would find it.
    async fn holds_file(&self, key: &ThreadKey, digest: &str) -> Result<bool, Failure>;

    /// Keeps a file for a day, for a message to name. The quota counts the sender's uploads that none has
    /// named yet. A sender is an owner, or else a [`sender_at`] an address.
    async fn upload(&self, sender: &str, blob: Blob, quota_bytes: u64) -> Result<(), Failure>;

    /// The owner's threads, last changed first. Threads without an owner are never listed.
    async fn threads(&self, owner: &str, query: &ThreadQuery) -> Result<ThreadPage, Failure>;

    /// Everyone's threads in no set order, for an operator. A page before the last may be empty.
    async fn all_threads(&self, cursor: Option<&str>) -> Result<ThreadPage, Failure>;

    async fn describe(&self, key: &ThreadKey) -> Result<Option<ThreadInfo>, Failure>;

    /// Renames or archives. None if the thread is unknown.
    async fn edit(&self, key: &ThreadKey, edit: ThreadEdit) -> Result<Option<ThreadInfo>, Failure>;

    /// Erases a thread with its records and files. False if it is unknown.
    async fn delete(&self, key: &ThreadKey) -> Result<bool, Failure>;

    /// Erases an owner's threads and uploads, and counts the threads. Threads without an owner stay.
    async fn erase_owner(&self, owner: &str) -> Result<u64, Failure>;

    /// The other hosts, if this is a store that hosts share.
    fn peers(&self) -> Option<Arc<Peers>> {
        None
    }

    /// Fails while the store cannot take a turn.
    async fn ping(&self) -> Result<(), Failure>;
}

/// Components and the records that name them. They belong to no thread and never expire.
#[async_trait]
pub trait Deployments: Send + Sync {
    /// Keeps the bytes under their SHA-256, and gives that in hex.
    async fn put_blob(&self, bytes: Bytes) -> Result<String, Failure>;

    async fn blob(&self, digest: &str) -> Result<Option<Bytes>, Failure>;

    async fn remove_blob(&self, digest: &str) -> Result<(), Failure>;

    /// The digests of all blobs.
    async fn blobs(&self) -> Result<Vec<String>, Failure>;

    async fn record(&self, name: &str) -> Result<Option<String>, Failure>;

    /// The names and values of the records whose names start with `prefix`, by name.
    async fn records(&self, prefix: &str) -> Result<Vec<(String, String)>, Failure>;

    /// Writes `next` (None removes the record) only if the record is still `expected`.
    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure>;
}

impl ThreadQuery {
    pub(super) fn page_size(&self) -> usize {
        self.limit.unwrap_or(MAX_PAGE).clamp(1, MAX_PAGE)
    }

    /// The time and id of the last thread on the page before.
    pub(super) fn position(&self) -> Result<(i64, String), Failure> {
        let Some(cursor) = &self.cursor else { return Ok((i64::MAX, String::new())) };
        let position = cursor.split_once(':').and_then(|(time, id)| Some((time.parse().ok()?, id.to_owned())));
        position.ok_or_else(bad_cursor)
    }

    /// Makes a page of the threads that follow the cursor, given one more than it holds if there is one.
    pub(super) fn page(&self, mut threads: Vec<ThreadInfo>) -> ThreadPage {
        let more = threads.len() > self.page_size();
        threads.truncate(self.page_size());
        let next = threads.last().filter(|_| more).map(|last| format!("{}:{}", millis(last.updated), last.key.id));
        ThreadPage { threads, next }
    }
}

/// A sender with no owner. It has a quota of its own, and any thread without an owner can name its uploads.
pub fn sender_at(address: IpAddr) -> String {
    format!("{AT_ADDRESS}{address}")
}

/// Whose threads can name the sender's uploads.
pub(super) fn owner_of(sender: &str) -> &str {
    if sender.starts_with(AT_ADDRESS) { "" } else { sender }
}

/// The blobs that a message names, as it was written and as steps rewrote it.
pub fn blobs(message: &Message) -> impl Iterator<Item = &Blob> {
    let parts = message.parts.iter().chain(message.screening.rewrites.iter().flat_map(|rewrite| &rewrite.parts));
    parts.filter_map(|part| match &part.as_file()?.source {
        Source::Blob(blob) => Some(blob),
        _ => None,
    })
}

/// Logs what went wrong, and gives what a client may see of it.
pub(super) fn failed(error: impl std::fmt::Display) -> Failure {
    tracing::error!(%error, "the session store failed");
    unavailable()
}

pub(super) fn unavailable() -> Failure {
    Failure::new(Code::StoreError, "The session store failed. Try again in a moment.")
}

pub(super) fn bad_cursor() -> Failure {
    Failure::bad_request("The cursor is not one that a list of threads gave.")
}

pub(super) fn over_quota(quota_bytes: u64) -> Failure {
    let quota = bytesize::ByteSize(quota_bytes);
    Failure::new(
        Code::TooLarge,
        format!("Uploads that no message uses yet may total {quota}. Send them, or wait a day for them to expire."),
    )
}

/// Stores count time in milliseconds since 1970.
pub(super) fn millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

pub(super) fn time(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs())
}

pub(super) fn now() -> i64 {
    millis(SystemTime::now())
}
