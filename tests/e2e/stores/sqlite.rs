//! What is particular to SQLite, in a file and in memory.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use bytes::Bytes;
use futures::future::try_join_all;
use helix_exchange::{Blob, Code, Role};
use helix_wasm_host::session::{self, Change};
use helix_wasm_host::settings::Size;
use rusqlite::Connection;

use super::fixtures::*;
use crate::support::eventually;

fn database(place: &Place) -> Connection {
    Connection::open(place.folder.path().join("sessions.db")).unwrap()
}

/// How often `text` occurs in the store's files.
fn traces(place: &Place, text: &str) -> usize {
    // Closing a file drops this process's locks on it, which is harmless with no other process about.
    let files = std::fs::read_dir(place.folder.path()).unwrap().map(|entry| std::fs::read(entry.unwrap().path()));
    files.map(|bytes| memchr::memmem::find_iter(&bytes.unwrap(), text).count()).sum()
}

#[tokio::test]
async fn a_version_1_database_is_read() {
    let mut place = Place::of("sqlite");
    place.config.retention = Duration::MAX;
    database(&place).execute_batch(include_str!("version-1.sql")).unwrap();
    let (store, key) = (place.open().await, key("ann", "trip"));
    store.commit(&key, adding([said("m3", "Thanks")])).await.unwrap();

    let thread = store.load(&key).await.unwrap();
    assert_eq!(texts(&*store, &key).await, ["What is this?", "A greeting.", "Thanks"]);
    assert_eq!((thread.messages[1].role, thread.messages[1].tool_calls[0].name.as_str()), (Role::Assistant, "look"));
    assert_eq!(thread.records["state"], r#"{"step":2}"#);
    assert_eq!(store.file(&key, "2cf24dba").await.unwrap().unwrap(), "hello");
    assert_eq!(store.describe(&key).await.unwrap().unwrap().title.unwrap(), "What is this?");
}

#[tokio::test]
async fn a_newer_or_damaged_database_is_refused_and_left_alone() {
    let place = Place::of("sqlite");
    database(&place).pragma_update(None, "user_version", 99).unwrap();
    let refusal = place.refusal().await;
    assert!(refusal.contains("sessions.db: a newer helix-wasm-host wrote it (schema version 99"), "{refusal}");

    std::fs::write(place.folder.path().join("sessions.db"), "notes ".repeat(100)).unwrap();
    assert!(place.refusal().await.contains("sessions.db: file is not a database"));
    assert_eq!(traces(&place, "notes"), 100);
}

#[tokio::test]
async fn only_the_hosts_user_can_read_the_files() {
    let place = Place::of("sqlite");
    let folder = place.folder.path().join("new/data");
    let _held = (session::open(&place.config, &folder).await, session::open_deployments(&place.config, &folder).await);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let modes: Vec<_> = std::fs::read_dir(&folder).unwrap().map(|entry| mode(&entry.unwrap().path())).collect();
    assert_eq!((mode(&folder), modes), (0o700, vec![0o600; 6]));
}

#[tokio::test]
async fn what_is_erased_is_not_left_in_the_files() {
    let place = Place::of("sqlite");
    let (store, mut random) = (place.open().await, fastrand::Rng::with_seed(1));
    // Turns in no order make SQLite move rows between pages, which is when it leaves copies behind.
    for round in 0..30 {
        let turns = (0..100).map(|turn| {
            let thread = random.u32(..300);
            let word = if thread % 3 == 0 { "SECRET" } else { "public" };
            let text = word.repeat(random.usize(1..80));
            let file = Blob::new(Bytes::from(text.clone()));
            let messages = [said(&format!("{word}{round}-{turn}"), &text), attached("file", &file)];
            let change =
                Change { title: Some(text.clone()), records: vec![(word.into(), Some(text))], ..adding(messages) };
            let store = &store;
            async move { store.commit(&key(word, &format!("{word}{thread}")), change).await }
        });
        try_join_all(turns).await.unwrap();
    }
    store.upload("SECRET", Blob::new("SECRET".repeat(100_000).into()), u64::MAX).await.unwrap();
    assert!(traces(&place, "SECRET") > 100_000);
    assert_eq!(store.erase_owner("SECRET").await.unwrap(), 100);
    assert_eq!(traces(&place, "SECRET"), 0);
    assert!(traces(&place, "public") > 10_000);
}

#[tokio::test]
async fn the_sweep_removes_expired_threads_and_uploads() {
    let mut place = Place::of("sqlite");
    place.config.retention = Duration::from_millis(300);
    let store = place.open().await;
    store.commit(&key("", "t"), adding((0..500).map(|n| said(&n.to_string(), "SECRET")))).await.unwrap();
    store.upload("ann", Blob::new("SECRET".into()), u64::MAX).await.unwrap();
    database(&place).execute("UPDATE files SET expires = expires - 24 * 60 * 60 * 1000", []).unwrap();
    eventually("the sweep", async || traces(&place, "SECRET") == 0).await;
}

#[tokio::test]
async fn a_commit_that_fails_leaves_nothing_and_readiness_follows() {
    let place = Place::of("sqlite");
    let (store, key) = (place.open().await, key("", "t"));
    store.commit(&key, adding([said("1", "kept")])).await.unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(ABORT, 'disk detail'); END";
    database(&place).execute_batch(full).unwrap();
    let change = Change { records: vec![("r".into(), Some("v".into()))], ..adding([said("2", "lost")]) };
    let failure = store.commit(&key, change).await.unwrap_err();
    assert_eq!((failure.code, failure.message.contains("detail")), (Code::StoreError, false));
    assert_eq!(texts(&*store, &key).await, ["kept"]);
    store.ping().await.unwrap();
}

#[tokio::test]
async fn memory_forgets_the_threads_longest_unchanged() {
    let mut place = Place::of("memory");
    place.config.memory = Size::mib(1);
    let (store, busy) = (place.open().await, key("", "busy"));
    store.commit(&busy, adding([said("first", "kept")])).await.unwrap();
    for n in 0..40 {
        store.commit(&key("", &n.to_string()), adding([attached("m", &blob(100_000 + n))])).await.unwrap();
        store.commit(&busy, adding([said("last", "again")])).await.unwrap();
    }
    let kept: Vec<_> = store.all_threads(None).await.unwrap().threads.into_iter().map(|info| info.key.id).collect();
    assert!((6..=11).contains(&kept.len()) && kept.contains(&"39".into()), "{kept:?}");
    assert_eq!(texts(&*store, &busy).await, ["kept", "again"]);
    assert_eq!(std::fs::read_dir(place.folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn none_keeps_no_threads_and_a_wrong_store_is_explained() {
    let place = Place::of("none");
    assert!(session::open(&place.config, place.folder.path()).await.unwrap().is_none());
    assert!(Place::of("postgres://x").refusal().await.contains("sqlite, memory, none, or a redis://"));
    let refusal = Place::of("redis://:hunter/2@127.0.0.1").refusal().await;
    assert!(refusal.contains("percent-encode") && !refusal.contains("hunter"), "{refusal}");
}
