//! The store for many hosts: Redis or Valkey.

mod connection;
mod deployments;
mod files;
mod keys;
mod leases;
mod link;
mod lists;
mod peers;
mod scripts;
mod writes;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use helix_exchange::{Blob, Failure};
use redis::{Cmd, ConnectionInfo};

pub use self::deployments::RedisDeployments;
use self::files::{File, Uploads};
use self::keys::Slot;
pub use self::leases::{Admitted, Lease};
use self::link::Link;
pub use self::peers::{Asker, Peers};
use self::writes::Writer;
use super::history::{History, Position, Step};
use super::store::{
    Change, Store, Thread, ThreadEdit, ThreadInfo, ThreadKey, ThreadPage, ThreadQuery, UPLOAD_LIFETIME, millis, now,
    owner_of,
};
use super::stored::StoredChange;

/// Rises when keys change in a way that older hosts would misread.
const SCHEMA_VERSION: u32 = 1;
/// How many threads are erased at once.
const ERASE_STEP: isize = 200;

pub async fn connect(info: ConnectionInfo) -> anyhow::Result<Link> {
    let link = Link::connect(info).await?;
    let version = link.query::<Option<u32>>(&Cmd::get(keys::SCHEMA_VERSION)).await?.unwrap_or(SCHEMA_VERSION);
    ensure!(
        version <= SCHEMA_VERSION,
        "a newer helix-wasm-host wrote to this Redis (schema version {version}; this one reads up to \
         {SCHEMA_VERSION}). Upgrade, or use another database"
    );
    link.query::<()>(&Cmd::set_nx(keys::SCHEMA_VERSION, SCHEMA_VERSION)).await?;
    Ok(link)
}

/// A value that may be absent, as the scripts take it.
fn optional(value: Option<&str>) -> String {
    value.map_or_else(String::new, |value| format!("={value}"))
}

pub struct Redis {
    link: Link,
    peers: Arc<Peers>,
    history: History,
    retention: i64,
}

impl Redis {
    pub fn new(link: Link, retention: Duration) -> anyhow::Result<Self> {
        let peers = Arc::new(Peers::new(link.clone())?);
        Ok(Redis { link, peers, history: History::new(), retention: retention.as_millis() as i64 })
    }

    /// As [`Store::commit`], for part of a thread from another store, which keeps its description.
    pub async fn restore(&self, info: &ThreadInfo, change: &StoredChange) -> Result<(), Failure> {
        let writer = Writer { time: millis(info.updated), ..self.writer(&info.key) };
        writer.commit(change).await?;
        let edit = ThreadEdit { title: info.title.clone(), archived: Some(info.archived) };
        writer.edit(edit, Some(millis(info.created))).await
    }

    pub async fn restore_upload(&self, owner: &str, digest: &str, bytes: &[u8], expires: i64) -> Result<(), Failure> {
        Uploads::of(&self.link, owner).keep(owner, digest, bytes, u64::MAX, expires).await
    }

    fn writer<'a>(&'a self, key: &'a ThreadKey) -> Writer<'a> {
        Writer { link: &self.link, key, slot: Slot::of_thread(key), time: now(), retention: self.retention }
    }

    /// The thread's file and its owner's upload.
    fn files<'a>(&'a self, key: &ThreadKey, digest: &'a str) -> (File<'a>, File<'a>) {
        let held = File { link: &self.link, key: Slot::of_thread(key).key("files"), digest };
        (held, Uploads::of(&self.link, &key.owner).file(digest))
    }
}

#[async_trait]
impl Store for Redis {
    async fn load(&self, key: &ThreadKey) -> Result<Thread, Failure> {
        let keys = &Slot::of_thread(key).thread_keys()[..2];
        let read = |from: Position, max_bytes: usize| async move {
            let step: Option<_> =
                self.link.invoke(scripts::READ.key(keys).arg((from.edition, from.next, max_bytes))).await?;
            Ok(step.map(|(edition, next, messages, records)| Step {
                messages,
                reached: Position { edition, next },
                records,
            }))
        };
        self.history.load(key, read).await
    }

    async fn commit(&self, key: &ThreadKey, change: Change) -> Result<(), Failure> {
        self.writer(key).commit(&StoredChange::new(change)?).await
    }

    async fn record(&self, key: &ThreadKey, name: &str) -> Result<Option<String>, Failure> {
        self.link.query(&Cmd::hget(Slot::of_thread(key).key("records"), name)).await
    }

    async fn compare_and_set(
        &self,
        key: &ThreadKey,
        name: &str,
        expected: Option<&str>,
        next: Option<&str>,
    ) -> Result<bool, Failure> {
        self.writer(key).set_record(name, expected, next).await
    }

    async fn file(&self, key: &ThreadKey, digest: &str) -> Result<Option<Bytes>, Failure> {
        // The upload comes first: a commit that takes it over meanwhile has by then given it to the thread.
        let (held, uploaded) = self.files(key, digest);
        match uploaded.read().await? {
            None => held.read().await,
            found => Ok(found),
        }
    }

    async fn holds_file(&self, key: &ThreadKey, digest: &str) -> Result<bool, Failure> {
        let (held, uploaded) = self.files(key, digest);
        Ok(uploaded.size().await?.is_some() || held.size().await?.is_some())
    }

    async fn upload(&self, sender: &str, blob: Blob, quota_bytes: u64) -> Result<(), Failure> {
        let (bytes, expires) = (blob.bytes.ok_or_else(Failure::internal)?, now() + UPLOAD_LIFETIME.as_millis() as i64);
        Uploads::of(&self.link, owner_of(sender)).keep(sender, &blob.digest, &bytes, quota_bytes, expires).await
    }

    async fn threads(&self, owner: &str, query: &ThreadQuery) -> Result<ThreadPage, Failure> {
        lists::of_owner(&self.link, owner, query).await
    }

    async fn all_threads(&self, cursor: Option<&str>) -> Result<ThreadPage, Failure> {
        lists::all(&self.link, cursor).await
    }

    async fn describe(&self, key: &ThreadKey) -> Result<Option<ThreadInfo>, Failure> {
        lists::describe(&self.link, Slot::of_thread(key).key("thread")).await
    }

    async fn edit(&self, key: &ThreadKey, edit: ThreadEdit) -> Result<Option<ThreadInfo>, Failure> {
        self.writer(key).edit(edit, None).await?;
        self.describe(key).await
    }

    async fn delete(&self, key: &ThreadKey) -> Result<bool, Failure> {
        let removed: u32 = self.link.query(&Cmd::unlink(&Slot::of_thread(key).thread_keys())).await?;
        self.history.forget(key);
        self.link.query::<()>(&Cmd::zrem(Slot::of_owner(&key.owner).key("threads"), &key.id)).await?;
        Ok(removed > 0)
    }

    async fn erase_owner(&self, owner: &str) -> Result<u64, Failure> {
        Uploads::of(&self.link, owner).remove_all().await?;
        let some = Cmd::zrange(Slot::of_owner(owner).key("threads"), 0, ERASE_STEP);
        let mut erased = 0;
        loop {
            let ids: Vec<String> = self.link.query(&some).await?;
            if ids.is_empty() {
                return Ok(erased);
            }
            let keys: Vec<_> = ids.into_iter().map(|id| ThreadKey { owner: owner.to_owned(), id }).collect();
            let deleted = try_join_all(keys.iter().map(|key| self.delete(key))).await?;
            erased += deleted.into_iter().map(u64::from).sum::<u64>();
        }
    }

    fn peers(&self) -> Option<Arc<Peers>> {
        Some(self.peers.clone())
    }

    async fn ping(&self) -> Result<(), Failure> {
        // A write, which a full or read-only Redis refuses. It also marks a database that has been emptied.
        self.link.query(&Cmd::set_nx(keys::SCHEMA_VERSION, SCHEMA_VERSION)).await
    }
}
