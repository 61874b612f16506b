//! Files, kept as pieces in a hash so that a large one holds up neither Redis nor the connection.

use bytes::Bytes;
use helix_exchange::Failure;
use redis::Cmd;

use super::keys::Slot;
use super::link::Link;
use super::scripts;
use crate::session::store::{MIN_UPLOAD_CHARGE, UPLOAD_LIFETIME, now, over_quota};

/// One step's worth. Part of the stored form, since pieces are found by where they start.
pub const PIECE_BYTES: usize = 256 * 1024;
/// The field of an upload that names the hash in which its sender is charged for it.
const LEDGER: &str = ":ledger";

/// A file within a hash. Its size is written last, and says that it is whole.
pub struct File<'a> {
    pub link: &'a Link,
    pub key: String,
    pub digest: &'a str,
}

impl File<'_> {
    pub async fn size(&self) -> Result<Option<usize>, Failure> {
        // A client may name a digest, and must not reach the hash's other fields with it.
        if self.digest.contains(':') {
            return Ok(None);
        }
        self.link.query(&Cmd::hget(&self.key, self.digest)).await
    }

    /// None if the file is unknown, or is erased meanwhile.
    pub async fn read(&self) -> Result<Option<Bytes>, Failure> {
        let Some(size) = self.size().await? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(size);
        while bytes.len() < size {
            match self.link.query::<Option<Vec<u8>>>(&Cmd::hget(&self.key, self.piece(bytes.len()))).await? {
                Some(piece) => bytes.extend(piece),
                None => return Ok(None),
            }
        }
        Ok(Some(bytes.into()))
    }

    /// The hash then lasts at least `millis`, or for ever if that is zero.
    pub async fn write(&self, bytes: &[u8], millis: i64) -> Result<(), Failure> {
        self.write_pieces(bytes, millis).await?;
        self.put(self.digest, bytes.len().to_string().as_bytes(), millis).await
    }

    pub async fn write_pieces(&self, bytes: &[u8], millis: i64) -> Result<(), Failure> {
        for (index, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            self.put(&self.piece(index * PIECE_BYTES), piece, millis).await?;
        }
        Ok(())
    }

    pub async fn remove(&self) -> Result<(), Failure> {
        let pieces = (0..self.size().await?.unwrap_or(0)).step_by(PIECE_BYTES).map(|start| self.piece(start));
        self.link.query(Cmd::hdel(&self.key, self.digest).arg(pieces.collect::<Vec<_>>())).await
    }

    async fn put(&self, field: &str, value: &[u8], millis: i64) -> Result<(), Failure> {
        self.link.invoke(scripts::PUT_PIECE.key(&self.key).arg(field).arg(value).arg(millis)).await
    }

    fn piece(&self, start: usize) -> String {
        format!("{}:{start}", self.digest)
    }
}

/// One owner's uploads. Each has a key of its own, to expire by itself.
pub struct Uploads<'a> {
    link: &'a Link,
    slot: Slot,
}

impl<'a> Uploads<'a> {
    pub fn of(link: &'a Link, owner: &str) -> Self {
        Uploads { link, slot: Slot::of_owner(owner) }
    }

    pub fn file(&self, digest: &'a str) -> File<'a> {
        File { link: self.link, key: self.key(digest), digest }
    }

    pub async fn keep(
        &self,
        sender: &str,
        digest: &'a str,
        bytes: &[u8],
        quota: u64,
        expires: i64,
    ) -> Result<(), Failure> {
        let (charge, now) = (MIN_UPLOAD_CHARGE.max(bytes.len() as u64), now());
        let ledger = Slot::of_owner(sender).key("uploads");
        let mut reserve = scripts::RESERVE_UPLOAD.key(&ledger);
        reserve.arg((digest, charge, quota, now, expires, UPLOAD_LIFETIME.as_millis() as u64));
        if !self.link.invoke(&reserve).await? {
            return Err(over_quota(quota));
        }
        let (file, lifetime) = (self.file(digest), (expires - now).max(1));
        file.put(LEDGER, ledger.as_bytes(), lifetime).await?;
        file.write(bytes, lifetime).await
    }

    pub async fn remove(&self, digest: &str) -> Result<(), Failure> {
        let ledger: Option<String> = self.link.query(&Cmd::hget(self.key(digest), LEDGER)).await?;
        let Some(ledger) = ledger else { return Ok(()) };
        self.link.query::<()>(&Cmd::unlink(self.key(digest))).await?;
        self.link.query(&Cmd::hdel(ledger, digest)).await
    }

    pub async fn remove_all(&self) -> Result<(), Failure> {
        let ledger = self.slot.key("uploads");
        for digest in self.link.query::<Vec<String>>(&Cmd::hkeys(&ledger)).await? {
            self.link.query::<()>(&Cmd::unlink(self.key(&digest))).await?;
            self.link.query::<()>(&Cmd::hdel(&ledger, digest)).await?;
        }
        Ok(())
    }

    fn key(&self, digest: &str) -> String {
        self.slot.key(&format!("upload:{digest}"))
    }
}
