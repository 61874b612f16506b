//! Changes to one thread.

use std::collections::HashMap;

use futures::future::try_join;
use helix_exchange::Failure;
use redis::{FromRedisValue, Script, ScriptInvocation};

use super::files::{File, PIECE_BYTES, Uploads};
use super::keys::Slot;
use super::link::Link;
use super::{optional, scripts};
use crate::session::history::new_edition;
use crate::session::store::{STAGING_LIFETIME, ThreadEdit, ThreadKey, now};
use crate::session::stored::StoredChange;

/// Stands for the size of a file whose pieces this commit has not written.
const UNWRITTEN: i64 = -1;

pub struct Writer<'a> {
    pub link: &'a Link,
    pub key: &'a ThreadKey,
    pub slot: Slot,
    /// When the change counts as made.
    pub time: i64,
    /// In milliseconds.
    pub retention: i64,
}

impl Writer<'_> {
    pub async fn commit(&self, change: &StoredChange) -> Result<(), Failure> {
        let mut sizes: HashMap<&str, i64> = change.files.keys().map(|digest| (digest.as_str(), UNWRITTEN)).collect();
        loop {
            let needed: Vec<String> = self.invoke(&self.commit_script(change, &sizes), false).await?;
            if needed.is_empty() {
                break;
            }
            for (digest, given) in needed.iter().filter_map(|digest| change.files.get_key_value(digest)) {
                let bytes = match given {
                    Some(bytes) => Some(bytes.clone()),
                    None => self.uploads().file(digest).read().await?,
                };
                let Some(bytes) = bytes else {
                    sizes.remove(digest.as_str());
                    continue;
                };
                let file = File { link: self.link, key: self.slot.key("files"), digest };
                file.write_pieces(&bytes, STAGING_LIFETIME.as_millis() as i64).await?;
                sizes.insert(digest, bytes.len() as i64);
            }
        }
        for digest in sizes.keys() {
            // The turn is safe, and an upload that stays behind expires.
            _ = self.uploads().remove(digest).await;
        }
        Ok(())
    }

    pub async fn set_record(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure> {
        self.invoke(self.script(&scripts::SET_RECORD).arg((name, optional(expected), optional(next))), false).await
    }

    /// `created` is for a thread that comes from another store.
    pub async fn edit(&self, edit: ThreadEdit, created: Option<i64>) -> Result<(), Failure> {
        let mut script = self.script(&scripts::EDIT);
        script.arg(edit.title.map(|title| ("title", title)));
        script.arg(edit.archived.map(|archived| ("archived", archived)));
        script.arg(created.map(|created| ("created", created)));
        self.invoke(&script, true).await
    }

    fn commit_script(&self, change: &StoredChange, sizes: &HashMap<&str, i64>) -> ScriptInvocation<'static> {
        let mut script = self.script(&scripts::COMMIT);
        script.arg(change.continues).arg(PIECE_BYTES).arg(sizes.len()).arg(sizes);
        script.arg(change.remove.len()).arg(&change.remove).arg(change.messages.len());
        for message in &change.messages {
            script.arg((&message.id, &message.digests, &message.json));
        }
        script.arg(change.records.len());
        for (name, value) in &change.records {
            script.arg((name, optional(value.as_deref())));
        }
        let agent = Some(&change.agent).filter(|agent| !agent.is_empty()).map(|agent| ("agent", agent));
        let firsts: Vec<_> = change.title.iter().map(|title| ("title", title)).chain(agent).collect();
        script.arg(firsts.len()).arg(firsts);
        script
    }

    /// With the keys and arguments that `thread.lua` takes.
    fn script(&self, script: &'static Script) -> ScriptInvocation<'static> {
        let lifetime = self.time + self.retention - now();
        let mut script = script.key(&self.slot.thread_keys());
        script.arg((&self.key.owner, &self.key.id, self.time, lifetime, new_edition()));
        script
    }

    /// The owner's list is in another slot. It is told first, so that erasing an owner misses no thread.
    async fn invoke<T: FromRedisValue>(
        &self,
        script: &ScriptInvocation<'_>,
        only_if_listed: bool,
    ) -> Result<T, Failure> {
        if self.key.owner.is_empty() {
            return self.link.invoke(script).await;
        }
        let mut index = scripts::INDEX.key(Slot::of_owner(&self.key.owner).key("threads"));
        index.arg((&self.key.id, self.time, now() - self.retention, self.retention, only_if_listed));
        try_join(self.link.invoke::<()>(&index), self.link.invoke(script)).await.map(|((), result)| result)
    }

    fn uploads(&self) -> Uploads<'_> {
        Uploads::of(self.link, &self.key.owner)
    }
}
