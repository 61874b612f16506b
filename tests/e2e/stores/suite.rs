//! What every store has to do.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use helix_exchange::{Code, Message, Rewrite, Screening};
use helix_wasm_host::session::{Change, Store, Thread, ThreadEdit, ThreadQuery, sender_at};

use super::fixtures::*;
use super::redis_server::RedisServer;
use crate::support::eventually;

macro_rules! for_every_store {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::{Place, RedisServer};

            #[tokio::test]
            async fn sqlite() {
                super::$test(Place::of("sqlite")).await;
            }

            #[tokio::test]
            async fn memory() {
                super::$test(Place::of("memory")).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server: make test-all"]
            async fn redis() {
                super::$test(Place::redis().await).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server: make test-all"]
            async fn redis_cluster() {
                super::$test(Place::on(RedisServer::cluster().await)).await;
            }
        }
    )*};
}

for_every_store!(
    random_changes_match_a_plain_list,
    a_long_thread_loads_whole_while_it_changes,
    owners_and_ids_never_run_together,
    overlapping_updates_are_not_lost,
    a_file_lasts_as_long_as_a_message_names_it,
    a_message_takes_over_its_owners_upload,
    uploads_keep_to_the_quota,
    each_address_has_a_quota_of_its_own,
    threads_are_listed_renamed_and_archived,
    pages_hold_each_thread_once,
    erasing_leaves_others_alone,
    a_turn_does_not_bring_back_the_thread_that_it_continues,
    a_thread_expires_unless_it_changes,
    deployments_outlive_the_process,
);

async fn random_changes_match_a_plain_list(place: Place) {
    let (store, key, mut random) = (place.open().await, key("ann", "t"), fastrand::Rng::with_seed(7));
    let files = [0, 1, 700].map(blob);
    let mut expected = Thread::default();
    for round in 0..300 {
        let mut change = Change::default();
        for _ in 0..random.usize(..4) {
            let id = random.u8(..25).to_string();
            match random.u8(..8) {
                0 | 1 => change.remove.push(id),
                2 => change.messages.push(attached(&id, &files[random.usize(..3)])),
                3 => change.records.push((id, random.bool().then(|| "=".repeat(random.usize(..3))))),
                _ => change.messages.push(said(&id, &format!("{round} é\0").repeat(random.usize(..200)))),
            }
        }
        expected.messages.retain(|message| !change.remove.contains(&message.id));
        for message in &change.messages {
            match expected.messages.iter_mut().find(|known| known.id == message.id) {
                Some(known) => *known = message.clone(),
                None => expected.messages.push(message.clone()),
            }
        }
        for (name, value) in change.records.clone() {
            match value {
                Some(value) => expected.records.insert(name, value),
                None => expected.records.remove(&name),
            };
        }
        store.commit(&key, change).await.unwrap();
        assert_eq!(store.load(&key).await.unwrap(), expected, "round {round}");
        for file in &files {
            let named = expected.messages.iter().any(|message| message.parts == [part(file)]);
            assert_eq!(store.file(&key, &file.digest).await.unwrap(), file.bytes.clone().filter(|_| named));
        }
    }
}

async fn a_long_thread_loads_whole_while_it_changes(place: Place) {
    let (store, key) = (place.open().await, key("", "long"));
    store.commit(&key, adding((0..2000).map(|n| said(&n.to_string(), &"0".repeat(600))))).await.unwrap();
    let change_both_ends = async {
        for version in 1.. {
            let text = format!("{version}");
            store.commit(&key, adding([said("0", &text), said("1999", &text)])).await.unwrap();
        }
    };
    let loaded = tokio::select! {
        () = change_both_ends => unreachable!(),
        loaded = texts(&*store, &key) => loaded,
    };
    assert_eq!((loaded.len(), &loaded[0]), (2000, &loaded[1999]));

    let before = store.load(&key).await.unwrap().messages;
    store.commit(&key, adding([said("new", "more")])).await.unwrap();
    let after = store.load(&key).await.unwrap().messages;
    assert!(Arc::ptr_eq(&before[1000], &after[1000]), "only the new message is read again");
    assert_eq!((after.len(), &*after[2000].text()), (2001, "more"));
}

async fn owners_and_ids_never_run_together(place: Place) {
    let store = place.open().await;
    let keys = [("a", "b:c"), ("a:b", "c"), ("", "a:b:c"), ("A", "b:c"), ("a\0b", "c"), ("a", "{x}*'\""), ("a", "")];
    for (owner, id) in keys {
        store.commit(&key(owner, id), adding([said("m", &format!("{owner}|{id}"))])).await.unwrap();
    }
    for (owner, id) in keys {
        assert_eq!(texts(&*store, &key(owner, id)).await, [format!("{owner}|{id}")]);
    }
    assert_eq!(store.load(&key("b", "b:c")).await.unwrap(), Thread::default());
    store.ping().await.unwrap();
}

async fn overlapping_updates_are_not_lost(place: Place) {
    let (store, key) = (place.open().await, key("ann", "t"));
    assert!(store.compare_and_set(&key, "n", None, None).await.unwrap());
    assert!(!store.compare_and_set(&key, "n", Some(""), Some("1")).await.unwrap());
    assert_eq!(store.describe(&key).await.unwrap(), None);
    let add_one = async |id: u32| {
        store.commit(&key, adding([said(&id.to_string(), "hi")])).await.unwrap();
        loop {
            let seen = store.record(&key, "n").await.unwrap();
            let next = seen.as_ref().map_or(0, |seen| seen.parse().unwrap()) + 1;
            if store.compare_and_set(&key, "n", seen.as_deref(), Some(&next.to_string())).await.unwrap() {
                break;
            }
        }
    };
    join_all((0..40).map(add_one)).await;
    let thread = store.load(&key).await.unwrap();
    assert_eq!((thread.messages.len(), thread.records), (40, HashMap::from([("n".into(), "40".into())])));
    assert!(store.compare_and_set(&key, "n", Some("40"), None).await.unwrap());
    assert_eq!(store.record(&key, "n").await.unwrap(), None);
}

async fn a_file_lasts_as_long_as_a_message_names_it(place: Place) {
    let (store, thread, file) = (place.open().await, key("ann", "t"), blob(1_300_000));
    let rewrites = vec![Rewrite { by: "wasm://crop".into(), parts: vec![part(&file)] }];
    let screening = Screening { rewrites, is_unfinished: false };
    store
        .commit(&thread, adding([Arc::new(Message { id: "1".into(), screening, ..Message::default() })]))
        .await
        .unwrap();
    store.commit(&thread, adding([attached("2", &without_bytes(&file))])).await.unwrap();
    store.commit(&thread, removing("1")).await.unwrap();
    assert!(store.file(&thread, &file.digest).await.unwrap() == file.bytes);
    assert!(!store.holds_file(&thread, &format!("{}:mentions", file.digest)).await.unwrap());

    let other = key("ann", "other");
    store.commit(&other, adding([attached("1", &without_bytes(&file))])).await.unwrap();
    assert!(!store.holds_file(&other, &file.digest).await.unwrap(), "a digest alone gives no access");

    store.commit(&thread, adding([said("2", "edited")])).await.unwrap();
    assert!(!store.holds_file(&thread, &file.digest).await.unwrap());
}

async fn a_message_takes_over_its_owners_upload(place: Place) {
    let (store, thread, file) = (place.open().await, key("ann", "t"), blob(600_000));
    store.upload("ann", file.clone(), 600_000).await.unwrap();
    assert!(store.file(&thread, &file.digest).await.unwrap() == file.bytes);
    store.commit(&key("bob", "t"), adding([attached("1", &without_bytes(&file))])).await.unwrap();
    assert!(!store.holds_file(&key("bob", "t"), &file.digest).await.unwrap());

    store.commit(&thread, adding([attached("1", &without_bytes(&file))])).await.unwrap();
    assert!(store.file(&thread, &file.digest).await.unwrap() == file.bytes);
    store.upload("ann", blob(599_999), 600_000).await.expect("the first no longer counts");
    store.delete(&thread).await.unwrap();
    assert!(!store.holds_file(&thread, &file.digest).await.unwrap());
}

async fn uploads_keep_to_the_quota(place: Place) {
    let store = place.open().await;
    let results = join_all((0..5).map(|n| store.upload("ann", blob(10_000 + n), 25_000))).await;
    let refused: Vec<_> = results.iter().filter_map(|result| Some(result.as_ref().err()?.code)).collect();
    assert_eq!(refused, [Code::TooLarge; 3]);
    for _ in 0..2 {
        store.upload("bob", blob(25_000), 25_000).await.expect("the same file counts once");
    }
    assert!(store.upload("bob", blob(0), 25_000).await.is_err(), "even an empty file counts");
}

async fn each_address_has_a_quota_of_its_own(place: Place) {
    let (store, thread, file) = (place.open().await, key("", "t"), blob(9000));
    let [first, second] = [1, 2].map(|last| sender_at([192, 0, 2, last].into()));
    store.upload(&first, file.clone(), 10_000).await.unwrap();
    assert_eq!(store.upload(&first, blob(9001), 10_000).await.unwrap_err().code, Code::TooLarge);
    store.upload(&second, blob(9002), 10_000).await.unwrap();
    assert!(!store.holds_file(&key("ann", "t"), &file.digest).await.unwrap());

    store.commit(&thread, adding([attached("1", &without_bytes(&file))])).await.unwrap();
    assert!(store.file(&thread, &file.digest).await.unwrap() == file.bytes);
    store.upload(&first, blob(9001), 10_000).await.expect("the first no longer counts");
}

async fn listed(store: &dyn Store, owner: &str, query: ThreadQuery) -> Vec<String> {
    store.threads(owner, &query).await.unwrap().threads.into_iter().map(|info| info.key.id).collect()
}

async fn threads_are_listed_renamed_and_archived(place: Place) {
    let store = place.open().await;
    for (owner, id, title, agent) in [
        ("ann", "1", "First", "sales"),
        ("ann", "2", "Second", "help"),
        ("bob", "3", "Bob's", "help"),
        ("", "4", "Nobody's", "help"),
        ("ann", "1", "Later", "other"),
    ] {
        let change = Change { title: Some(title.into()), agent: agent.into(), ..adding([said(title, "hi")]) };
        store.commit(&key(owner, id), change).await.unwrap();
        tokio::time::sleep(Duration::from_millis(3)).await;
    }
    let first = store.describe(&key("ann", "1")).await.unwrap().unwrap();
    assert_eq!((first.title.as_deref(), first.agent.as_str(), first.archived), (Some("First"), "sales", false));
    assert!(first.created < first.updated);
    let usual = ThreadQuery::default;
    assert_eq!(listed(&*store, "ann", usual()).await, ["1", "2"]);
    assert_eq!(listed(&*store, "ann", ThreadQuery { agent: Some("help".into()), ..usual() }).await, ["2"]);
    assert_eq!(listed(&*store, "", usual()).await, [""; 0]);

    let rename = ThreadEdit { title: Some("Mine".into()), archived: None };
    assert_eq!(store.edit(&key("bob", "2"), rename.clone()).await.unwrap(), None);
    store.edit(&key("ann", "2"), rename).await.unwrap();
    let second = store.edit(&key("ann", "2"), ThreadEdit { title: None, archived: Some(true) }).await.unwrap().unwrap();
    assert_eq!((second.title.as_deref(), second.archived), (Some("Mine"), true));
    assert_eq!(listed(&*store, "ann", usual()).await, ["1"]);
    assert_eq!(listed(&*store, "ann", ThreadQuery { include_archived: true, ..usual() }).await, ["2", "1"]);
    let refused = store.threads("ann", &ThreadQuery { cursor: Some("x".into()), ..usual() }).await;
    assert_eq!(refused.unwrap_err().code, Code::BadRequest);
}

async fn pages_hold_each_thread_once(place: Place) {
    let store = place.open().await;
    let keys: Vec<_> = (0..600).map(|n| key("ann", &format!("t:{n}"))).collect();
    try_join_all(keys.iter().map(|key| store.commit(key, adding([said("m", "hi")])))).await.unwrap();
    for everyone in [false, true] {
        let (mut ids, mut query) = (Vec::new(), ThreadQuery { limit: Some(7), ..ThreadQuery::default() });
        loop {
            let page = if everyone { store.all_threads(query.cursor.as_deref()) } else { store.threads("ann", &query) };
            let page = page.await.unwrap();
            ids.extend(page.threads.into_iter().map(|info| info.key.id));
            query.cursor = page.next;
            if query.cursor.is_none() {
                break;
            }
        }
        assert_eq!((ids.len(), BTreeSet::from_iter(&ids).len()), (600, 600));
    }
    assert_eq!(store.erase_owner("ann").await.unwrap(), 600);
}

async fn erasing_leaves_others_alone(place: Place) {
    let (store, file, upload) = (place.open().await, blob(5000), blob(6000));
    let keys = [key("ann", "1"), key("ann", "2"), key("", "1"), key("bob", "1")];
    for key in &keys {
        let messages = [said("a", &"long".repeat(2000)), attached("b", &file)];
        store.commit(key, Change { records: vec![("r".into(), Some("v".into()))], ..adding(messages) }).await.unwrap();
        store.upload(&key.owner, upload.clone(), 6000).await.unwrap();
        store.load(key).await.unwrap();
    }
    assert!(store.delete(&keys[0]).await.unwrap());
    assert!(!store.delete(&keys[0]).await.unwrap());
    assert_eq!(store.erase_owner("ann").await.unwrap(), 1);
    for key in &keys {
        let thread = store.load(key).await.unwrap();
        let (file, upload) = (store.holds_file(key, &file.digest).await, store.holds_file(key, &upload.digest).await);
        let kept = [!thread.messages.is_empty(), !thread.records.is_empty(), file.unwrap(), upload.unwrap()];
        assert_eq!(kept, [key.owner != "ann"; 4], "{key:?}");
    }
    store.commit(&keys[0], adding([said("c", "anew")])).await.unwrap();
    assert_eq!(texts(&*store, &keys[0]).await, ["anew"]);
}

async fn a_turn_does_not_bring_back_the_thread_that_it_continues(place: Place) {
    let (store, key, file) = (place.open().await, key("ann", "t"), blob(5000));
    let turn = || Change { continues: true, ..adding([said("2", "more"), attached("3", &file)]) };
    store.commit(&key, adding([said("1", "first")])).await.unwrap();
    store.commit(&key, turn()).await.unwrap();
    assert_eq!(texts(&*store, &key).await, ["first", "more", ""]);

    store.delete(&key).await.unwrap();
    store.commit(&key, turn()).await.unwrap();
    assert_eq!(listed(&*store, "ann", ThreadQuery::default()).await, [""; 0]);
    assert!(store.compare_and_set(&key, "state", None, Some("set since")).await.unwrap());
    store.commit(&key, turn()).await.unwrap();
    assert_eq!(texts(&*store, &key).await, [""; 0]);
    assert!(!store.holds_file(&key, &file.digest).await.unwrap());
}

async fn a_thread_expires_unless_it_changes(mut place: Place) {
    place.config.retention = Duration::from_secs(3);
    let (store, idle, busy, file) = (place.open().await, key("ann", "idle"), key("ann", "busy"), blob(10));
    for key in [&busy, &idle] {
        let change = Change { records: vec![("r".into(), Some("v".into()))], ..adding([attached("1", &file)]) };
        store.commit(key, change).await.unwrap();
    }
    eventually("the idle thread to expire", async || {
        store.commit(&busy, adding([said("2", "still here")])).await.unwrap();
        store.load(&idle).await.unwrap() == Thread::default()
    })
    .await;
    assert_eq!(listed(&*store, "ann", ThreadQuery::default()).await, ["busy"]);
    store.commit(&idle, adding([said("3", "anew")])).await.unwrap();
    for (key, kept) in [(&idle, false), (&busy, true)] {
        assert_eq!(store.holds_file(key, &file.digest).await.unwrap(), kept);
        assert_eq!(store.record(key, "r").await.unwrap().is_some(), kept);
    }
    assert_eq!(texts(&*store, &idle).await, ["anew"]);
}

async fn deployments_outlive_the_process(place: Place) {
    let (first, component) = (place.deployments().await, blob(1_000_000));
    assert_eq!(first.put_blob(component.bytes.clone().unwrap()).await.unwrap(), component.digest);
    for name in ["p/b", "p/a", "p%", "q/a"] {
        assert!(first.compare_and_set(name, None, Some("1")).await.unwrap());
    }
    assert!(!first.compare_and_set("p/a", None, Some("2")).await.unwrap());
    assert!(first.compare_and_set("p/a", Some("1"), Some("2")).await.unwrap());
    assert!(first.compare_and_set("q/a", Some("1"), None).await.unwrap());
    drop(first);

    let second = place.deployments().await;
    assert_eq!(second.records("p/").await.unwrap(), [("p/a".into(), "2".into()), ("p/b".into(), "1".into())]);
    assert_eq!(second.record("q/a").await.unwrap(), None);
    assert_eq!(second.blobs().await.unwrap(), [component.digest.as_str()]);
    assert!(second.blob(&component.digest).await.unwrap() == component.bytes);
    second.remove_blob(&component.digest).await.unwrap();
    assert_eq!((second.blob(&component.digest).await.unwrap(), second.blobs().await.unwrap()), (None, vec![]));
}
