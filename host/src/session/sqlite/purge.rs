//! Removes what has expired or been erased, in steps short enough to hold nobody up.

use helix_exchange::Failure;
use rusqlite::{Connection, Result, params};

use super::queue::{Cached, Queue};
use super::{messages, threads};
use crate::session::store::now;

/// About a millisecond's work.
const STEP_ROWS: usize = 200;

/// Condemns the threads last changed before `oldest`.
pub async fn expire(queue: &Queue, oldest: i64) -> Result<(), Failure> {
    let mut after = Some(0);
    while let Some(id) = after {
        after = queue.write(move |db: &Connection| expire_step(db, id, oldest)).await?;
    }
    Ok(())
}

/// Ids rise with time, so the search ends at the first threads too young to have expired, and
/// turns need keep no index for it.
fn expire_step(db: &Connection, after: i64, oldest: i64) -> Result<Option<i64>> {
    let sql = "SELECT id, created, updated FROM threads WHERE id > ? ORDER BY id LIMIT ?";
    let rows: Vec<(i64, i64, i64)> = db.all(sql, [after, STEP_ROWS as i64], |row| row.try_into())?;
    rows.iter().filter(|(.., updated)| *updated < oldest).try_for_each(|(id, ..)| threads::condemn(db, *id))?;
    Ok(rows.last().filter(|_| rows.iter().any(|(_, created, _)| *created < oldest)).map(|(id, ..)| *id))
}

/// Condemns some of the owner's threads and all of their uploads, and counts the threads.
pub fn erase_step(db: &Connection, owner: &str) -> Result<usize> {
    db.run("UPDATE files SET owner = NULL, expires = 0 WHERE owner = ?", [owner])?;
    let sql = "SELECT id FROM threads INDEXED BY threads_by_update WHERE owner = ? AND owner > '' LIMIT ?";
    let found: Vec<i64> = db.all(sql, params![owner, STEP_ROWS as i64], |row| row.get(0))?;
    found.iter().try_for_each(|id| threads::condemn(db, *id)).map(|()| found.len())
}

/// Overwrites the rows of condemned threads and of files that are free or have expired. False if there were none.
pub async fn purge(queue: &Queue) -> Result<bool, Failure> {
    let mut purged = false;
    while queue.write(purge_step).await? {
        purged = true;
    }
    Ok(purged)
}

/// False if there was nothing to do.
fn purge_step(db: &Connection) -> Result<bool> {
    let mut rows = 0;
    while rows < STEP_ROWS {
        let Some(thread) = db.one("SELECT id FROM threads WHERE name IS NULL", [], |row| row.get(0))? else { break };
        rows += purge_thread(db, thread)?;
    }
    if rows > 0 {
        return Ok(true);
    }
    let sql = "SELECT id FROM files WHERE expires <= ?";
    let Some(file) = db.one(sql, [now()], |row| row.get::<_, i64>(0))? else { return Ok(false) };
    if db.run("DELETE FROM pieces WHERE rowid = (SELECT rowid FROM pieces WHERE file = ?)", [file])? == 0 {
        db.run("DELETE FROM files WHERE id = ?", [file])?;
    }
    Ok(true)
}

/// Counts the rows that it removed.
fn purge_thread(db: &Connection, thread: i64) -> Result<usize> {
    let places = messages::places(thread);
    let removed = db.run(
        "DELETE FROM messages WHERE place IN (SELECT place FROM messages WHERE place >= ? AND place < ? LIMIT ?)",
        [places.start, places.end, STEP_ROWS as i64],
    )?;
    if removed < STEP_ROWS {
        db.run("UPDATE files SET thread = NULL, expires = 0 WHERE thread = ?", [thread])?;
        db.run("DELETE FROM records WHERE thread = ?", [thread])?;
        db.run("DELETE FROM threads WHERE id = ?", [thread])?;
    }
    Ok(removed + 1)
}

/// Lets `make_room` find the threads longest unchanged.
pub const AGE_INDEX: &str = "CREATE INDEX threads_by_age ON threads (updated)";

/// Forgets the threads longest unchanged, and after them uploads, until the database is within `max_bytes`.
pub fn make_room(db: &Connection, max_bytes: u64) -> Result<()> {
    let pragma = |sql| db.one(sql, [], |row| row.get(0)).map(Option::<i64>::unwrap_or_default);
    let max_pages = max_bytes / pragma("PRAGMA page_size")?.unsigned_abs();
    while (pragma("PRAGMA page_count")? - pragma("PRAGMA freelist_count")?).unsigned_abs() > max_pages {
        if purge_step(db)? {
            continue;
        }
        let oldest_upload = "UPDATE files SET owner = NULL, expires = 0
                             WHERE id = (SELECT id FROM files WHERE owner IS NOT NULL ORDER BY id)";
        match db.one("SELECT id FROM threads ORDER BY updated, id", [], |row| row.get(0))? {
            Some(thread) => threads::condemn(db, thread)?,
            None if db.run(oldest_upload, [])? == 0 => break,
            None => {}
        }
    }
    Ok(())
}
