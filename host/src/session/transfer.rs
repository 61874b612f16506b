//! Copies SQLite into Redis. It can be run again: what hosts have since written to Redis stays.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail};
use futures::future::try_join_all;
use helix_exchange::Failure;

use super::config::{Location, SessionsConfig};
use super::existing_sqlite;
use super::redis::{self, Redis, RedisDeployments};
use super::sqlite::{self, Sqlite, SqliteDeployments};
use super::store::{Change, Deployments, Store, ThreadInfo, ThreadKey};
use super::stored::StoredChange;

/// Enough to hide the round trips, and few enough that their files fit in memory.
const THREADS_AT_ONCE: usize = 16;
/// Keeps each script short, for the sake of hosts that are already using this Redis.
const MESSAGES_AT_ONCE: usize = 100;

pub async fn move_to_redis(config: &SessionsConfig, data_dir: &Path, out: &mut impl Write) -> anyhow::Result<()> {
    let Location::Redis(info) = config.location()? else {
        bail!("first set `sessions.store` to the Redis that is to hold the sessions");
    };
    let link = redis::connect(*info).await?;
    let has_deployments = data_dir.join(sqlite::DEPLOYMENTS_FILE_NAME).try_exists()?;
    // With `store: memory` or `none` there are only deployments.
    if !has_deployments || data_dir.join(sqlite::FILE_NAME).try_exists()? {
        let (from, to) = (existing_sqlite(config, data_dir)?, Redis::new(link.clone(), config.retention()?)?);
        let (copied, kept) = threads(&from, &to).await?;
        writeln!(out, "Threads copied: {copied}\nThreads left alone, being newer in Redis: {kept}")?;
        writeln!(out, "Uploads copied: {}", uploads(&from, &to).await?)?;
    }
    if has_deployments {
        let (copied, kept) = deployments(&SqliteDeployments::open(data_dir)?, &RedisDeployments(link)).await?;
        writeln!(out, "Deployment records copied: {copied}\nDeployment records left alone, being in Redis: {kept}")?;
    }
    Ok(writeln!(out, "The files in {} are unchanged. Delete them once the hosts use Redis.", data_dir.display())?)
}

/// Counts those copied and those left alone.
async fn threads(from: &Sqlite, to: &Redis) -> anyhow::Result<(usize, usize)> {
    let (mut copied, mut kept, mut cursor) = (0, 0, None);
    loop {
        let page = from.all_threads(cursor.as_deref()).await?;
        for some in page.threads.chunks(THREADS_AT_ONCE) {
            let copies = some.iter().map(async |info| {
                thread(from, to, info).await.with_context(|| format!("cannot copy the thread {:?}", info.key.id))
            });
            for was_copied in try_join_all(copies).await? {
                *(if was_copied { &mut copied } else { &mut kept }) += 1;
            }
        }
        cursor = page.next;
        if cursor.is_none() {
            return Ok((copied, kept));
        }
    }
}

async fn thread(from: &Sqlite, to: &Redis, info: &ThreadInfo) -> Result<bool, Failure> {
    match to.describe(&info.key).await? {
        Some(there) if there.updated > info.updated => return Ok(false),
        // An earlier copy, which may be partial or hold messages that have since been removed.
        Some(_) => drop(to.delete(&info.key).await?),
        None => {}
    }
    let thread = from.load(&info.key).await?;
    let mut parts: Vec<_> = thread.messages.chunks(MESSAGES_AT_ONCE).map(<[_]>::to_vec).collect();
    let mut records = thread.records.into_iter().map(|(name, value)| (name, Some(value)));
    parts.resize(parts.len().max(1), Vec::new());
    for messages in parts {
        let change = Change { messages, records: records.by_ref().collect(), ..Change::default() };
        let mut change = StoredChange::new(Change { agent: info.agent.clone(), ..change })?;
        for (digest, bytes) in &mut change.files {
            *bytes = from.file(&info.key, digest).await?;
        }
        to.restore(info, &change).await?;
    }
    Ok(true)
}

async fn uploads(from: &Sqlite, to: &Redis) -> Result<usize, Failure> {
    let uploads = from.uploads().await?;
    for (owner, digest, expires) in &uploads {
        if let Some(bytes) = from.file(&ThreadKey { owner: owner.clone(), id: String::new() }, digest).await? {
            to.restore_upload(owner, digest, &bytes, *expires).await?;
        }
    }
    Ok(uploads.len())
}

/// Counts the records copied and those left alone. Blobs go first, so that no record names a missing one.
async fn deployments(from: &dyn Deployments, to: &dyn Deployments) -> Result<(usize, usize), Failure> {
    for digest in from.blobs().await? {
        if let Some(bytes) = from.blob(&digest).await? {
            to.put_blob(bytes).await?;
        }
    }
    let (records, mut copied) = (from.records("").await?, 0);
    for (name, value) in &records {
        copied += usize::from(to.compare_and_set(name, None, Some(value)).await?);
    }
    Ok((copied, records.len() - copied))
}
