//! The names of keys. Redis Cluster keeps keys with the same text in braces in one slot.

use sha2::{Digest, Sha256};

use crate::session::store::ThreadKey;

pub const ALL_THREADS: &str = "helix:{*}:thread";
pub const SCHEMA_VERSION: &str = "helix:version";
pub const DEPLOYED_BLOBS: &str = "helix:deployments:blobs";
pub const DEPLOYED_RECORDS: &str = "helix:deployments:records";

/// The keys of one thread, owner or host.
pub struct Slot(String);

impl Slot {
    pub fn of_thread(key: &ThreadKey) -> Slot {
        Slot::of(Sha256::new().chain_update(Sha256::digest(&key.owner)).chain_update(&key.id))
    }

    pub fn of_owner(owner: &str) -> Slot {
        Slot::of(Sha256::new().chain_update(owner))
    }

    pub fn of_host(id: &str) -> Slot {
        Slot(id.to_owned())
    }

    /// Hashed, so that a client's braces cannot choose the slot and a long id makes no long key.
    fn of(hash: Sha256) -> Slot {
        Slot(hex::encode(&hash.finalize()[..16]))
    }

    pub fn key(&self, name: &str) -> String {
        format!("helix:{{{}}}:{name}", self.0)
    }

    /// What the scripts know as `thread`, `records` and `files`.
    pub fn thread_keys(&self) -> [String; 3] {
        ["thread", "records", "files"].map(|name| self.key(name))
    }
}
