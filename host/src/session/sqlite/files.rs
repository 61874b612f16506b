//! The `files` and `pieces` tables. A file moves a piece at a time, so that a large one holds nobody up.

use bytes::Bytes;
use helix_exchange::Failure;
use rusqlite::{Connection, Result, params};

use super::queue::{Cached, Queue};
use super::threads::Target;
use crate::session::store::{MIN_UPLOAD_CHARGE, STAGING_LIFETIME, STEP_BYTES, UPLOAD_LIFETIME, now, owner_of};

/// The id and size of the thread's file, or else of its owner's upload.
pub fn find(db: &Connection, target: &Target, digest: &str) -> Result<Option<(i64, i64)>> {
    db.one(
        "SELECT id, size FROM files WHERE thread = ?1 AND digest = ?2
         UNION ALL SELECT id, size FROM files WHERE owner = ?3 AND digest = ?2 AND expires > ?4",
        params![target.find(db)?.map(|head| head.id), digest, target.key.owner, target.now],
        |row| row.try_into(),
    )
}

/// Writes a file that is nobody's yet, and gives its id.
pub async fn stage(queue: &Queue, digest: String, bytes: Bytes) -> Result<i64, Failure> {
    let size = bytes.len();
    let create = move |db: &Connection| {
        let sql = "INSERT INTO files (digest, size, expires) VALUES (?, ?, ?)";
        db.run(sql, params![digest, size as i64, now() + STAGING_LIFETIME.as_millis() as i64])
            .map(|_| db.last_insert_rowid())
    };
    let file = queue.write(create).await?;
    for start in (0..size).step_by(STEP_BYTES) {
        let piece = bytes.slice(start..size.min(start + STEP_BYTES));
        let sql = "INSERT INTO pieces VALUES (?, ?, ?)";
        queue.write(move |db: &Connection| db.run(sql, params![file, start as i64, &piece[..]])).await?;
    }
    Ok(file)
}

/// None if the file is erased meanwhile.
pub async fn read(queue: &Queue, (file, size): (i64, i64)) -> Result<Option<Bytes>, Failure> {
    let mut bytes = Vec::with_capacity(size as usize);
    while bytes.len() < size as usize {
        let (sql, start) = ("SELECT bytes FROM pieces WHERE file = ? AND start = ?", bytes.len() as i64);
        match queue.read(move |db: &Connection| db.one(sql, [file, start], |row| row.get::<_, Vec<u8>>(0))).await? {
            Some(piece) => bytes.extend(piece),
            None => return Ok(None),
        }
    }
    Ok(Some(bytes.into()))
}

/// Gives the thread its owner's upload or the staged file, unless it has the file already.
pub fn attach(db: &Connection, target: &Target, thread: i64, digest: &str, staged: Option<i64>) -> Result<()> {
    let sql = "SELECT id FROM files WHERE owner = ? AND digest = ? AND expires > ?";
    let upload = db.one(sql, params![target.key.owner, digest, target.now], |row| row.get(0))?;
    for file in upload.into_iter().chain(staged) {
        let sql = "UPDATE OR IGNORE files SET thread = ?, owner = NULL, sender = NULL, expires = NULL WHERE id = ?";
        if db.run(sql, [thread, file])? == 0 {
            free(db, file)?;
        }
    }
    Ok(())
}

/// Counts how often messages name the file, and frees it when none does.
pub fn mention(db: &Connection, thread: i64, digest: &str, more: i64) -> Result<()> {
    let sql = "UPDATE files SET mentions = mentions + ? WHERE thread = ? AND digest = ? RETURNING id, mentions";
    match db.one(sql, params![more, thread, digest], |row| <(i64, i64)>::try_from(row))? {
        Some((file, ..=0)) => free(db, file),
        _ => Ok(()),
    }
}

/// Leaves the file to be purged.
fn free(db: &Connection, file: i64) -> Result<()> {
    db.run("UPDATE files SET thread = NULL, owner = NULL, expires = 0 WHERE id = ?", [file]).map(drop)
}

/// Whether the sender's other uploads leave room for this one.
pub fn fits(db: &Connection, sender: &str, digest: &str, size: u64, quota: u64) -> Result<bool> {
    let used: Option<f64> = db.one(
        "SELECT total(max(size, ?)) FROM files
         WHERE owner IS NOT NULL AND sender = ? AND digest != ? AND expires > ?",
        params![MIN_UPLOAD_CHARGE as i64, sender, digest, now()],
        |row| row.get(0),
    )?;
    Ok(used.unwrap_or_default() as u64 + size.max(MIN_UPLOAD_CHARGE) <= quota)
}

/// Makes the staged file the sender's upload, in place of any with the same digest, or else frees it.
pub fn keep_upload(db: &Connection, file: i64, sender: &str, digest: &str, size: u64, quota: u64) -> Result<bool> {
    if !fits(db, sender, digest, size, quota)? {
        return free(db, file).map(|()| false);
    }
    let owner = owner_of(sender);
    db.run("UPDATE files SET owner = NULL, expires = 0 WHERE owner = ? AND digest = ?", [owner, digest])?;
    let expires = now() + UPLOAD_LIFETIME.as_millis() as i64;
    let sql = "UPDATE files SET owner = ?, sender = ?, expires = ? WHERE id = ?";
    db.run(sql, params![owner, sender, expires, file]).map(|_| true)
}
