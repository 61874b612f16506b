//! Stores to test, and things to put in them.

use std::sync::Arc;

use bytes::Bytes;
use helix_exchange::{Blob, File, Message, Part, Role, Source};
use helix_wasm_host::session::{self, Change, Deployments, SessionsConfig, Store, ThreadKey};
use helix_wasm_host::settings::Text;
use tempfile::TempDir;

use super::redis_server::RedisServer;

pub struct Place {
    pub config: SessionsConfig,
    pub folder: TempDir,
    pub servers: Vec<RedisServer>,
}

impl Place {
    pub fn of(store: &str) -> Self {
        let config = SessionsConfig { store: Text::literal(store), ..SessionsConfig::default() };
        Place { config, folder: TempDir::new().unwrap(), servers: Vec::new() }
    }

    pub async fn redis() -> Self {
        Place::on(vec![RedisServer::start().await])
    }

    pub fn on(servers: Vec<RedisServer>) -> Self {
        let place = Place::of(&servers[0].url());
        Place { servers, ..place }
    }

    pub async fn open(&self) -> Arc<dyn Store> {
        session::open(&self.config, self.folder.path()).await.unwrap().unwrap()
    }

    pub async fn refusal(&self) -> String {
        format!("{:#}", session::open(&self.config, self.folder.path()).await.err().expect("a refusal"))
    }

    pub async fn deployments(&self) -> Arc<dyn Deployments> {
        session::open_deployments(&self.config, self.folder.path()).await.unwrap()
    }
}

pub fn key(owner: &str, id: &str) -> ThreadKey {
    ThreadKey { owner: owner.into(), id: id.into() }
}

pub fn said(id: &str, text: &str) -> Arc<Message> {
    Arc::new(Message::of_text(id, Role::User, text))
}

pub fn adding(messages: impl IntoIterator<Item = Arc<Message>>) -> Change {
    Change { messages: messages.into_iter().collect(), ..Change::default() }
}

pub fn removing(id: &str) -> Change {
    Change { remove: vec![id.into()], ..Change::default() }
}

/// Bytes that differ for each size.
pub fn blob(size: usize) -> Blob {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
    Blob::new(Bytes::from(bytes))
}

pub fn without_bytes(blob: &Blob) -> Blob {
    Blob { bytes: None, ..blob.clone() }
}

pub fn part(blob: &Blob) -> Part {
    Part::File(File { name: Some("a.bin".into()), media_type: "image/png".into(), source: Source::Blob(blob.clone()) })
}

pub fn attached(id: &str, blob: &Blob) -> Arc<Message> {
    Arc::new(Message::new(id, Role::User, vec![part(blob)]))
}

pub async fn texts(store: &dyn Store, key: &ThreadKey) -> Vec<String> {
    store.load(key).await.unwrap().messages.iter().map(|message| message.text().into_owned()).collect()
}
