//! A change in the form that stores write.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use bytes::Bytes;
use helix_exchange::Failure;

use super::store::{Change, blobs, failed};

pub struct StoredMessage {
    pub id: String,
    /// The files that it names, with a space after each, so that removing it needs no parsing.
    pub digests: String,
    pub json: String,
}

pub struct StoredChange {
    pub continues: bool,
    pub remove: Vec<String>,
    /// No two have the same id.
    pub messages: Vec<StoredMessage>,
    /// Every file that `messages` name, by digest, with its bytes if the caller had them.
    pub files: HashMap<String, Option<Bytes>>,
    pub records: Vec<(String, Option<String>)>,
    pub title: Option<String>,
    pub agent: String,
}

impl StoredChange {
    pub fn new(Change { continues, remove, messages, records, title, agent }: Change) -> Result<Self, Failure> {
        let mut places = HashMap::with_capacity(messages.len());
        let mut latest = Vec::with_capacity(messages.len());
        for message in &messages {
            match places.entry(&message.id) {
                Entry::Occupied(place) => latest[*place.get()] = message,
                Entry::Vacant(place) => {
                    place.insert(latest.len());
                    latest.push(message);
                }
            }
        }
        let mut change =
            StoredChange { continues, remove, messages: Vec::new(), files: HashMap::new(), records, title, agent };
        for message in latest {
            let mut digests = String::new();
            // A client may name a digest, and one with a space in it would count as two.
            for blob in blobs(message).filter(|blob| blob.digest.bytes().all(|byte| byte.is_ascii_hexdigit())) {
                digests.extend([&blob.digest, " "]);
                let bytes = change.files.entry(blob.digest.clone()).or_default();
                *bytes = bytes.take().or_else(|| blob.bytes.clone());
            }
            let json = serde_json::to_string(message).map_err(failed)?;
            change.messages.push(StoredMessage { id: message.id.clone(), digests, json });
        }
        Ok(change)
    }
}
