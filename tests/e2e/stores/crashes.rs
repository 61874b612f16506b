//! One host whose process or store fails.

use helix_wasm_host::session::{self, SessionsConfig};
use rusqlite::Connection;

use super::load::Load;
use crate::support::*;

#[tokio::test]
async fn fifty_kills_under_load_lose_no_finished_turn() {
    let mut host = Setup::guest("echo", "").start().await;
    let load = Load::start(host.url("/"));
    for round in 0..50 {
        load.wait_for_turns(10 + round % 7).await;
        host.restart().await;
    }
    let data = host.setup.path(".helix");
    load.assert_all_kept(&*session::open(&SessionsConfig::default(), &data).await.unwrap().unwrap()).await;
    let database = Connection::open(data.join("sessions.db")).unwrap();
    assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
}

#[tokio::test]
async fn a_run_whose_turn_cannot_be_stored_says_so() {
    let host = Setup::guest("echo", "").start().await;
    let database = Connection::open(host.setup.path(".helix/sessions.db")).unwrap();
    let fail = "CREATE TRIGGER full BEFORE INSERT ON messages BEGIN SELECT raise(ABORT, 'no room left'); END";
    database.execute_batch(fail).unwrap();
    assert_eq!(host.say("hi").await.error(), ("store_error", "The session store failed. Try again in a moment."));
    host.wait_for_log("no room left").await;

    database.execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(host.say("hi").await.text(), "hi");
}
