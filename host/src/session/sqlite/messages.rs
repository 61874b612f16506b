//! The `messages` table: reading a thread, and committing a change to it.

use std::collections::HashMap;
use std::ops::Range;

use helix_exchange::{Code, Failure};
use rusqlite::{Connection, Result, params};

use super::files;
use super::queue::Cached;
use super::threads::{self, Head, Target};
use crate::session::history::{Position, Step, new_edition};
use crate::session::stored::{StoredChange, StoredMessage};

/// The bits of a `place` that number a message, as the schema has it.
const NUMBER_BITS: u32 = 24;

pub fn places(thread: i64) -> Range<i64> {
    thread << NUMBER_BITS..(thread + 1) << NUMBER_BITS
}

pub fn read(db: &Connection, target: &Target, from: Position, max_bytes: usize) -> Result<Option<Step>> {
    let Some(Head { id, end }) = target.find(db)? else { return Ok(None) };
    let (places, first) = (places(id), if from.edition == end.edition { from.next } else { 0 });
    let mut statement = db.prepare_cached("SELECT place, json FROM messages WHERE place >= ? AND place < ?")?;
    let mut rows = statement.query([places.start + first, places.end])?;
    let (mut messages, mut bytes) = (Vec::new(), 0);
    while let Some(row) = rows.next()? {
        if bytes >= max_bytes {
            let next = row.get::<_, i64>(0)? - places.start;
            return Ok(Some(Step { messages, reached: Position { next, ..end }, records: None }));
        }
        let json: String = row.get(1)?;
        bytes += json.len();
        messages.push(json);
    }
    Ok(Some(Step { messages, reached: end, records: Some(threads::records(db, id)?) }))
}

pub enum Commit {
    Done,
    /// Nothing was written: the files with these digests are to be staged first.
    Needs(Vec<String>),
    Refused(Failure),
}

/// `staged` holds the ids of files that were written for this change, by digest.
pub fn commit(
    db: &Connection,
    target: &Target,
    change: &StoredChange,
    staged: &HashMap<String, i64>,
) -> Result<Commit> {
    let head = target.find_to_write(db)?;
    let next = head.map_or(0, |head| head.end.next);
    if change.continues && next == 0 {
        return Ok(Commit::Done);
    }
    let mut needed = Vec::new();
    for (digest, bytes) in &change.files {
        if bytes.is_some() && !staged.contains_key(digest) && files::find(db, target, digest)?.is_none() {
            needed.push(digest.clone());
        }
    }
    if !needed.is_empty() {
        return Ok(Commit::Needs(needed));
    }
    let count = change.messages.len() as i64;
    if next + count >= 1 << NUMBER_BITS {
        return Ok(Commit::Refused(Failure::new(Code::TooLarge, "This thread is full. Start a new one.")));
    }
    let mut mentions = Mentions::default();
    let thread = match head {
        Some(head) => {
            let end = revise(db, head, change, &mut mentions)?;
            target.update(db, Head { end, ..head }, change.title.as_deref(), &change.agent)?;
            head.id
        }
        None => {
            let thread = target.create(db, change.title.as_deref(), &change.agent, count)?;
            places(thread).zip(&change.messages).try_for_each(|(place, message)| insert(db, place, message))?;
            thread
        }
    };
    change.messages.iter().for_each(|message| mentions.add(&message.digests, 1));
    for (digest, more) in &mentions.0 {
        if change.files.contains_key(digest) {
            files::attach(db, target, thread, digest, staged.get(digest).copied())?;
        }
        files::mention(db, thread, digest, *more)?;
    }
    for (name, value) in &change.records {
        threads::set_record(db, thread, name, value.as_deref())?;
    }
    Ok(Commit::Done)
}

/// Changes the messages of a thread that exists, and gives its new end.
fn revise(db: &Connection, head: Head, change: &StoredChange, mentions: &mut Mentions) -> Result<Position> {
    let mut end = head.end;
    let mut take_out = |id: &str| {
        let sql = "SELECT place, digests FROM messages WHERE place >> 24 = ? AND id = ?";
        let found = db.one(sql, params![head.id, id], |row| <(i64, String)>::try_from(row))?;
        let Some((place, digests)) = found else { return Ok(None) };
        mentions.add(&digests, -1);
        end.edition = new_edition();
        db.run("DELETE FROM messages WHERE place = ?", [place]).map(|_| Some(place))
    };
    change.remove.iter().try_for_each(|id| take_out(id).map(drop))?;
    for message in &change.messages {
        let place = take_out(&message.id)?.unwrap_or_else(|| {
            end.next += 1;
            places(head.id).start + end.next - 1
        });
        insert(db, place, message)?;
    }
    Ok(end)
}

fn insert(db: &Connection, place: i64, message: &StoredMessage) -> Result<()> {
    db.run("INSERT INTO messages VALUES (?, ?, ?, ?)", params![place, message.id, message.digests, message.json])
        .map(drop)
}

/// How many more times each file is named after a change than before it.
#[derive(Default)]
struct Mentions(HashMap<String, i64>);

impl Mentions {
    fn add(&mut self, digests: &str, more: i64) {
        digests.split_whitespace().for_each(|digest| *self.0.entry(digest.to_owned()).or_default() += more);
    }
}
