//! `helix-wasm-host sessions`.

use std::sync::Arc;

use helix_exchange::Blob;
use helix_wasm_host::session::{self, Change, SessionsConfig, Store, ThreadEdit, ThreadQuery};
use serde_json::{Value, json};

use super::fixtures::*;
use super::load::Load;
use crate::support::*;

async fn sessions(setup: &Setup, arguments: &[&str]) -> String {
    succeeds(setup.run(&[&["sessions"], arguments].concat()).await)
}

async fn refusal(setup: &Setup, arguments: &[&str]) -> String {
    let output = setup.run(&[&["sessions"], arguments].concat()).await;
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

/// The setup's SQLite, holding two threads of Ann's and one of Bob's.
async fn filled(setup: &Setup) -> Arc<dyn Store> {
    let store = session::open(&SessionsConfig::default(), &setup.path(".helix")).await.unwrap().unwrap();
    for (owner, id) in [("ann", "trip"), ("ann", "taxes"), ("bob", "trip")] {
        let change = Change {
            title: Some("Two\tcolumns\n\u{1b}[2J".into()),
            agent: "guide".into(),
            records: vec![("state".into(), Some("{}".into()))],
            ..adding([said("1", &format!("{owner} on\n{id}")), attached("2", &Blob::new("hello".into()))])
        };
        store.commit(&key(owner, id), change).await.unwrap();
    }
    store
}

#[tokio::test]
async fn threads_are_listed_shown_exported_and_erased_while_a_host_is_busy() {
    let host = Setup::guest("echo", "").start().await;
    let (setup, store, load) = (&host.setup, filled(&host.setup).await, Load::start(host.url("/")));
    load.wait_for_turns(10).await;

    let listed = sessions(setup, &["list", "--owner", "bob"]).await;
    let rows: Vec<Vec<_>> = listed.lines().map(|line| line.split('\t').skip(1).collect()).collect();
    assert_eq!(rows[1..], [["bob", "trip", "guide", "no", r"Two\tcolumns\n\u{1b}[2J"]]);
    assert!(sessions(setup, &["list", "--json"]).await.contains(r#""title":"this is turn"#));

    let shown = sessions(setup, &["show", "trip", "--owner", "ann"]).await;
    assert!(shown.ends_with("User 1\n  ann on\n  trip\n\nUser 2\n  [file image/png a.bin]\n\nRecord state\n  {}\n"));
    assert!(refusal(setup, &["show", "trip"]).await.contains("add --owner"));

    let exported: Value = serde_json::from_str(&sessions(setup, &["export", "--owner", "bob"]).await).unwrap();
    assert_eq!((&exported["id"], &exported["messages"][0]["parts"]), (&json!("trip"), &json!(["bob on\ntrip"])));
    assert_eq!(exported["files"][Blob::new("hello".into()).digest], "aGVsbG8=");

    assert!(refusal(setup, &["erase"]).await.contains("required"));
    assert!(refusal(setup, &["erase", "--owner", ""]).await.contains("--owner is empty"));
    assert_eq!(sessions(setup, &["erase", "--owner", "ann"]).await, "Threads erased: 2\n");
    assert_eq!(texts(&*store, &key("ann", "trip")).await, [""; 0]);
    assert_eq!(sessions(setup, &["erase", "trip", "--owner", "bob"]).await, "Threads erased: 1\n");
    load.assert_all_kept(&*store).await;
}

#[tokio::test]
async fn a_live_run_does_not_bring_an_erased_thread_back() {
    let gate = Arc::new(tokio::sync::Semaphore::new(0));
    let model = ScriptedModel::playing([Script::says(["One"]), Script::new().token("Two").gate(&gate).finish()]).await;
    let (host, thread) = (Setup::agent(&model, "").start().await, new_thread());
    host.run(&run_input(&thread, &[user("u1", "first")])).await.text();
    let mut live = host.open(&run_input(&thread, &[user("u2", "second")])).await;
    live.until("TEXT_MESSAGE_CONTENT").await;
    sessions(&host.setup, &["erase", &thread]).await;
    gate.add_permits(1);
    assert_eq!(live.finish().await.text(), "Two");
    assert_eq!(sessions(&host.setup, &["export"]).await, "");
}

#[tokio::test]
async fn a_folder_without_sessions_is_named_and_left_as_it_is() {
    let setup = Setup::guest("echo", "");
    assert!(refusal(&setup, &["list", "--data-dir", "typo"]).await.contains("there is no typo/sessions.db"));
    assert!(!setup.path("typo").exists());
    assert!(refusal(&setup, &["move"]).await.contains("first set `sessions.store`"));
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn all_that_sqlite_holds_moves_into_redis() {
    let place = Place::redis().await;
    let setup = Setup::guest("echo", "");
    let (from, upload, long) = (filled(&setup).await, blob(300_000), key("", "long"));
    from.commit(&long, adding((0..250).map(|n| said(&n.to_string(), "hi")))).await.unwrap();
    from.compare_and_set(&key("ann", "only state"), "n", None, Some("1")).await.unwrap();
    from.edit(&key("ann", "taxes"), ThreadEdit { title: None, archived: Some(true) }).await.unwrap();
    from.upload("ann", upload.clone(), u64::MAX).await.unwrap();
    let deployed = session::open_deployments(&SessionsConfig::default(), &setup.path(".helix")).await.unwrap();
    let digest = deployed.put_blob("component".into()).await.unwrap();
    deployed.compare_and_set("triage", None, Some(&digest)).await.unwrap();

    let export = async |setup: &Setup| {
        let mut lines: Vec<_> = sessions(setup, &["export"]).await.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let before = export(&setup).await;
    let setup = setup.and(&format!("sessions: {{ store: '{}' }}", place.servers[0].url()));
    assert!(sessions(&setup, &["move"]).await.starts_with("Threads copied: 5\n"));
    assert_eq!(export(&setup).await, before);
    let (to, all) = (place.open().await, ThreadQuery { include_archived: true, ..ThreadQuery::default() });
    assert_eq!(to.threads("ann", &all).await.unwrap().threads, from.threads("ann", &all).await.unwrap().threads);
    assert!(to.file(&key("ann", "new"), &upload.digest).await.unwrap() == upload.bytes);
    let deployed = place.deployments().await;
    assert_eq!(deployed.record("triage").await.unwrap().unwrap(), digest);
    assert_eq!(deployed.blob(&digest).await.unwrap().unwrap(), "component");

    to.commit(&long, adding([said("new", "since the move")])).await.unwrap();
    assert!(sessions(&setup, &["move"]).await.contains("being newer in Redis: 1"));
    assert_eq!(texts(&*to, &long).await.len(), 251);
}
