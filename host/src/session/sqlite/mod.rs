//! The store for one host: a SQLite database, in a file or in memory.

mod database;
mod deployments;
mod files;
mod log;
mod messages;
mod purge;
mod queue;
mod threads;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Blob, Failure};
use rusqlite::Connection;

pub use self::deployments::{FILE_NAME as DEPLOYMENTS_FILE_NAME, SqliteDeployments};
use self::log::Log;
use self::messages::Commit;
use self::queue::{Cached, Queue};
use self::threads::Target;
use super::history::History;
use super::store::{
    Change, Store, Thread, ThreadEdit, ThreadInfo, ThreadKey, ThreadPage, ThreadQuery, bad_cursor, now, over_quota,
};
use super::stored::StoredChange;

pub const FILE_NAME: &str = "sessions.db";
const MIGRATIONS: &[&str] = &[include_str!("sessions-1.sql")];
/// Expired threads are hidden at once, so this only says how long their bytes linger.
const SWEEP_INTERVAL: Duration = Duration::from_secs(10 * 60);

pub struct Sqlite {
    queue: Queue,
    history: History,
    retention: Duration,
    /// Only for a database in a file.
    log: Option<Log>,
    /// Only for a database in memory.
    max_bytes: Option<u64>,
}

impl Sqlite {
    pub fn open(data_dir: &Path, retention: Duration) -> anyhow::Result<Self> {
        let connect = || database::open(&data_dir.join(FILE_NAME), MIGRATIONS);
        let queue = Queue::new(connect()?);
        let log = Some(Log::follow(connect()?, queue.write_outcomes())?);
        Ok(Sqlite { queue, history: History::new(), retention, log, max_bytes: None })
    }

    pub fn in_memory(retention: Duration, max_bytes: u64) -> anyhow::Result<Self> {
        let connection = database::prepare(Connection::open_in_memory()?, MIGRATIONS)?;
        connection.execute_batch(purge::AGE_INDEX)?;
        Ok(Sqlite {
            queue: Queue::new(connection),
            history: History::new(),
            retention,
            log: None,
            max_bytes: Some(max_bytes),
        })
    }

    /// Removes what has expired, now and for as long as the store is held.
    pub fn swept(self) -> Arc<dyn Store> {
        let interval = SWEEP_INTERVAL.min(self.retention);
        let store = Arc::new(self);
        let held = Arc::downgrade(&store);
        tokio::spawn(async move {
            while let Some(store) = held.upgrade() {
                // A failure is in the log, and the next sweep tries again.
                _ = purge::expire(&store.queue, store.oldest(now())).await;
                if purge::purge(&store.queue).await == Ok(true) {
                    store.scrub().await;
                }
                drop(store);
                tokio::time::sleep(interval).await;
            }
        });
        store
    }

    /// The owner, digest and expiry of every upload.
    pub async fn uploads(&self) -> Result<Vec<(String, String, i64)>, Failure> {
        let sql = "SELECT owner, digest, expires FROM files WHERE owner IS NOT NULL AND expires > ?";
        self.queue.read(|db: &Connection| db.all(sql, [now()], |row| row.try_into())).await
    }

    fn oldest(&self, now: i64) -> i64 {
        now - self.retention.as_millis() as i64
    }

    fn target(&self, key: &ThreadKey) -> Target {
        let now = now();
        Target { key: key.clone(), now, oldest: self.oldest(now) }
    }

    /// A write that may make the database larger.
    async fn grow<T: Send + 'static>(&self, work: impl queue::Work<T>) -> Result<T, Failure> {
        let max_bytes = self.max_bytes;
        let work = move |db: &Connection| {
            let result = work(db)?;
            max_bytes.map_or(Ok(()), |max_bytes| purge::make_room(db, max_bytes)).map(|()| result)
        };
        self.queue.write(work).await
    }

    /// Leaves nothing of what has been condemned, even if the sweep is purging it too.
    async fn purge_now(&self) -> Result<(), Failure> {
        purge::purge(&self.queue).await?;
        self.scrub().await;
        Ok(())
    }

    async fn scrub(&self) {
        if let Some(log) = &self.log {
            log.scrub().await;
        }
    }

    async fn find_file(&self, key: &ThreadKey, digest: &str) -> Result<Option<(i64, i64)>, Failure> {
        let (target, digest) = (self.target(key), digest.to_owned());
        self.queue.read(move |db: &Connection| files::find(db, &target, &digest)).await
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn load(&self, key: &ThreadKey) -> Result<Thread, Failure> {
        let read = |from, max_bytes| {
            let target = self.target(key);
            self.queue.read(move |db: &Connection| messages::read(db, &target, from, max_bytes))
        };
        self.history.load(key, read).await
    }

    async fn commit(&self, key: &ThreadKey, change: Change) -> Result<(), Failure> {
        let change = Arc::new(StoredChange::new(change)?);
        let mut staged = HashMap::new();
        loop {
            let (target, shared, ready) = (self.target(key), change.clone(), staged.clone());
            let needed = match self.grow(move |db: &Connection| messages::commit(db, &target, &shared, &ready)).await? {
                Commit::Done => return Ok(()),
                Commit::Refused(failure) => return Err(failure),
                Commit::Needs(digests) => digests,
            };
            for digest in needed {
                let bytes = change.files[&digest].clone().unwrap_or_default();
                staged.insert(digest.clone(), files::stage(&self.queue, digest, bytes).await?);
            }
        }
    }

    async fn record(&self, key: &ThreadKey, name: &str) -> Result<Option<String>, Failure> {
        let (target, name) = (self.target(key), name.to_owned());
        self.queue.read(move |db: &Connection| target.record(db, &name)).await
    }

    async fn compare_and_set(
        &self,
        key: &ThreadKey,
        name: &str,
        expected: Option<&str>,
        next: Option<&str>,
    ) -> Result<bool, Failure> {
        let (target, name) = (self.target(key), name.to_owned());
        let (expected, next) = (expected.map(str::to_owned), next.map(str::to_owned));
        self.grow(move |db: &Connection| target.compare_and_set(db, &name, expected.as_deref(), next.as_deref())).await
    }

    async fn file(&self, key: &ThreadKey, digest: &str) -> Result<Option<Bytes>, Failure> {
        let Some(file) = self.find_file(key, digest).await? else { return Ok(None) };
        files::read(&self.queue, file).await
    }

    async fn holds_file(&self, key: &ThreadKey, digest: &str) -> Result<bool, Failure> {
        Ok(self.find_file(key, digest).await?.is_some())
    }

    async fn upload(&self, owner: &str, blob: Blob, quota: u64) -> Result<(), Failure> {
        let (owner, digest, bytes) = (owner.to_owned(), blob.digest, blob.bytes.ok_or_else(Failure::internal)?);
        let size = bytes.len() as u64;
        let fits = {
            let (owner, digest) = (owner.clone(), digest.clone());
            self.queue.read(move |db: &Connection| files::fits(db, &owner, &digest, size, quota))
        };
        let kept = fits.await? && {
            let file = files::stage(&self.queue, digest.clone(), bytes).await?;
            self.grow(move |db: &Connection| files::keep_upload(db, file, &owner, &digest, size, quota)).await?
        };
        if kept { Ok(()) } else { Err(over_quota(quota)) }
    }

    async fn threads(&self, owner: &str, query: &ThreadQuery) -> Result<ThreadPage, Failure> {
        let (owner, asked, position, oldest) = (owner.to_owned(), query.clone(), query.position()?, self.oldest(now()));
        let found = self.queue.read(move |db: &Connection| threads::list(db, &owner, &asked, position, oldest));
        Ok(query.page(found.await?))
    }

    async fn all_threads(&self, cursor: Option<&str>) -> Result<ThreadPage, Failure> {
        let (after, oldest) = (cursor.map_or(Ok(0), str::parse).map_err(|_| bad_cursor())?, self.oldest(now()));
        let found = self.queue.read(move |db: &Connection| threads::scan(db, after, oldest)).await?;
        let next = found.last().map(|(id, _)| id.to_string());
        Ok(ThreadPage { threads: found.into_iter().map(|(_, info)| info).collect(), next })
    }

    async fn describe(&self, key: &ThreadKey) -> Result<Option<ThreadInfo>, Failure> {
        let target = self.target(key);
        self.queue.read(move |db: &Connection| target.describe(db)).await
    }

    async fn edit(&self, key: &ThreadKey, edit: ThreadEdit) -> Result<Option<ThreadInfo>, Failure> {
        let target = self.target(key);
        self.grow(move |db: &Connection| target.edit(db, &edit)).await
    }

    async fn delete(&self, key: &ThreadKey) -> Result<bool, Failure> {
        let target = self.target(key);
        let condemn =
            move |db: &Connection| target.find_to_write(db)?.map(|head| threads::condemn(db, head.id)).transpose();
        let found = self.queue.write(condemn).await?.is_some();
        self.history.forget(key);
        if found {
            self.purge_now().await?;
        }
        Ok(found)
    }

    async fn erase_owner(&self, owner: &str) -> Result<u64, Failure> {
        let mut erased = 0;
        loop {
            let name = owner.to_owned();
            match self.queue.write(move |db: &Connection| purge::erase_step(db, &name)).await? {
                0 => break,
                threads => erased += threads as u64,
            }
        }
        self.history.forget_owner(owner);
        self.purge_now().await.map(|()| erased)
    }

    async fn ping(&self) -> Result<(), Failure> {
        if !*self.queue.write_outcomes().borrow() {
            // A host that is not ready gets no turns, so the probe has to find out that writing works again.
            let rewrite = |db: &Connection| db.pragma_update(None, "user_version", MIGRATIONS.len() as u32);
            return self.queue.write(rewrite).await;
        }
        self.queue.read(|db: &Connection| db.one("SELECT 1 FROM threads", [], |_| Ok(())).map(drop)).await
    }
}
