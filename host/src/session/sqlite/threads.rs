//! The `threads` and `records` tables.

use std::collections::HashMap;

use rusqlite::{Connection, Result, Row, params};

use super::queue::Cached;
use crate::session::history::{Position, new_edition};
use crate::session::store::{ThreadEdit, ThreadInfo, ThreadKey, ThreadQuery, time};

/// A thread as one call sees it.
#[derive(Clone)]
pub struct Target {
    pub key: ThreadKey,
    pub now: i64,
    /// A thread last changed before this has expired.
    pub oldest: i64,
}

#[derive(Clone, Copy)]
pub struct Head {
    pub id: i64,
    pub end: Position,
}

impl Target {
    pub fn find(&self, db: &Connection) -> Result<Option<Head>> {
        Ok(self.find_any(db)?.filter(|(_, updated)| *updated >= self.oldest).map(|(head, _)| head))
    }

    /// As `find`, but frees the name of a thread that has expired.
    pub fn find_to_write(&self, db: &Connection) -> Result<Option<Head>> {
        match self.find_any(db)? {
            Some((head, updated)) if updated < self.oldest => condemn(db, head.id).map(|()| None),
            found => Ok(found.map(|(head, _)| head)),
        }
    }

    fn find_any(&self, db: &Connection) -> Result<Option<(Head, i64)>> {
        db.one(
            "SELECT id, edition, next_message, updated FROM threads WHERE owner = ? AND name = ?",
            [&self.key.owner, &self.key.id],
            |row| {
                Ok((Head { id: row.get(0)?, end: Position { edition: row.get(1)?, next: row.get(2)? } }, row.get(3)?))
            },
        )
    }

    pub fn create(&self, db: &Connection, title: Option<&str>, agent: &str, messages: i64) -> Result<i64> {
        db.run(
            "INSERT INTO threads VALUES (NULL, ?1, ?2, ?3, ?4, 0, ?5, ?5, ?6, ?7)",
            params![self.key.owner, self.key.id, title, agent, self.now, new_edition(), messages],
        )?;
        Ok(db.last_insert_rowid())
    }

    pub fn update(&self, db: &Connection, head: Head, title: Option<&str>, agent: &str) -> Result<()> {
        db.run(
            "UPDATE threads SET title = coalesce(title, ?), agent = iif(agent = '', ?, agent), updated = ?,
             edition = ?, next_message = ? WHERE id = ?",
            params![title, agent, self.now, head.end.edition, head.end.next, head.id],
        )
        .map(drop)
    }

    pub fn describe(&self, db: &Connection) -> Result<Option<ThreadInfo>> {
        let sql = "SELECT * FROM threads WHERE owner = ? AND name = ? AND updated >= ?";
        db.one(sql, params![self.key.owner, self.key.id, self.oldest], info)
    }

    pub fn edit(&self, db: &Connection, edit: &ThreadEdit) -> Result<Option<ThreadInfo>> {
        db.run(
            "UPDATE threads SET title = coalesce(?, title), archived = coalesce(?, archived), updated = ?
             WHERE owner = ? AND name = ? AND updated >= ?",
            params![edit.title, edit.archived, self.now, self.key.owner, self.key.id, self.oldest],
        )?;
        self.describe(db)
    }

    pub fn record(&self, db: &Connection, name: &str) -> Result<Option<String>> {
        self.find(db)?.map_or(Ok(None), |head| record(db, head.id, name))
    }

    pub fn compare_and_set(
        &self,
        db: &Connection,
        name: &str,
        expected: Option<&str>,
        next: Option<&str>,
    ) -> Result<bool> {
        let thread = match self.find_to_write(db)? {
            Some(head) if record(db, head.id, name)?.as_deref() == expected => {
                self.update(db, head, None, "")?;
                head.id
            }
            None if expected.is_none() && next.is_some() => self.create(db, None, "", 0)?,
            found => return Ok(found.is_none() && expected.is_none()),
        };
        set_record(db, thread, name, next).map(|()| true)
    }
}

/// Makes a thread unknown at once, and leaves its rows to be purged in steps.
pub fn condemn(db: &Connection, thread: i64) -> Result<()> {
    db.run("UPDATE threads SET owner = NULL, name = NULL, title = NULL, updated = 0 WHERE id = ?", [thread]).map(drop)
}

/// One more than a page of the owner's threads, from before `position`.
pub fn list(
    db: &Connection,
    owner: &str,
    query: &ThreadQuery,
    (updated, name): (i64, String),
    oldest: i64,
) -> Result<Vec<ThreadInfo>> {
    db.all(
        "SELECT * FROM threads INDEXED BY threads_by_update
         WHERE owner = ? AND owner > '' AND (updated, name) < (?, ?) AND updated >= ?
           AND agent = coalesce(?, agent) AND (? OR NOT archived)
         ORDER BY updated DESC, name DESC LIMIT ?",
        params![owner, updated, name, oldest, query.agent, query.include_archived, query.page_size() as i64 + 1],
        info,
    )
}

/// The threads made after the one with the id `after`, each with its own.
pub fn scan(db: &Connection, after: i64, oldest: i64) -> Result<Vec<(i64, ThreadInfo)>> {
    db.all(
        "SELECT * FROM threads WHERE id > ? AND updated >= max(?, 1) ORDER BY id LIMIT ?",
        params![after, oldest, ThreadQuery::default().page_size() as i64],
        |row| Ok((row.get("id")?, info(row)?)),
    )
}

fn info(row: &Row<'_>) -> Result<ThreadInfo> {
    Ok(ThreadInfo {
        key: ThreadKey { owner: row.get("owner")?, id: row.get("name")? },
        title: row.get("title")?,
        agent: row.get("agent")?,
        archived: row.get("archived")?,
        created: time(row.get("created")?),
        updated: time(row.get("updated")?),
    })
}

fn record(db: &Connection, thread: i64, name: &str) -> Result<Option<String>> {
    db.one("SELECT value FROM records WHERE thread = ? AND name = ?", params![thread, name], |row| row.get(0))
}

pub fn records(db: &Connection, thread: i64) -> Result<HashMap<String, String>> {
    db.all("SELECT name, value FROM records WHERE thread = ?", [thread], |row| row.try_into())
}

pub fn set_record(db: &Connection, thread: i64, name: &str, value: Option<&str>) -> Result<()> {
    match value {
        Some(value) => db.run(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
            params![thread, name, value],
        ),
        None => db.run("DELETE FROM records WHERE thread = ? AND name = ?", params![thread, name]),
    }
    .map(drop)
}
