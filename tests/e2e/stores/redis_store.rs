//! What is particular to Redis.

use helix_exchange::Code;
use helix_wasm_host::session::Change;

use super::fixtures::*;
use super::redis_server::{PASSWORD, RedisServer};
use crate::support::*;

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn every_key_of_a_thread_shares_a_slot_and_expires() {
    let place = Place::redis().await;
    let change = Change { records: vec![("r".into(), Some("v".into()))], ..adding([attached("1", &blob(10))]) };
    place.open().await.commit(&key("", "{mine}"), change).await.unwrap();
    let keys: Vec<String> = place.servers[0].query(&["KEYS", "*{*"]);
    assert_eq!(keys.len(), 3);
    for key in &keys {
        assert_eq!(key.split('}').next(), keys[0].split('}').next());
        assert!(!key.contains("mine"));
        assert_eq!(place.servers[0].query::<u64>(&["TTL", key]).div_ceil(24 * 60 * 60), 30);
    }
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn the_store_fails_clearly_and_recovers_by_itself() {
    let mut place = Place::redis().await;
    let (store, key) = (place.open().await, key("ann", "t"));
    store.commit(&key, adding([said("1", "kept")])).await.unwrap();
    place.servers[0].kill();
    assert_eq!(store.commit(&key, adding([said("2", "lost")])).await.unwrap_err().code, Code::StoreError);
    assert!(store.ping().await.is_err());

    place.servers[0].restart().await;
    assert_eq!(texts(&*store, &key).await, ["kept"]);

    place.servers[0].query::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(store.commit(&key, adding([said("1", "lost")])).await.unwrap_err().code, Code::StoreError);
    assert!(store.ping().await.is_err());
    assert_eq!(texts(&*store, &key).await, ["kept"]);
    assert!(store.delete(&key).await.unwrap(), "erasing makes room");
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn a_wrong_password_or_a_newer_schema_is_refused() {
    let place = Place::redis().await;
    let refusal = Place::of(&place.servers[0].url().replace(PASSWORD, "hunter2")).refusal().await;
    assert!(refusal.contains("WRONGPASS") && !refusal.contains("hunter2"), "{refusal}");
    place.servers[0].query::<()>(&["SET", "helix:version", "99"]);
    assert!(place.refusal().await.contains("schema version 99"));
}

#[tokio::test]
#[ignore = "needs redis-server and openssl: make test-all"]
async fn tls_needs_a_certificate_that_is_trusted() {
    let (setup, port) = (Setup::guest("echo", ""), free_port().to_string());
    let mut openssl = std::process::Command::new("openssl");
    openssl.args("req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1 -subj /CN=test".split(' '));
    openssl.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]);
    succeeds(openssl.current_dir(setup.path("")).output().expect("openssl is on PATH"));
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| setup.path(name).display().to_string());
    let tls =
        ["--tls-port", &port, "--tls-cert-file", &certificate, "--tls-key-file", &key, "--tls-auth-clients", "no"];
    let server = RedisServer::with(&tls).await;

    let setup = setup.and(&format!("sessions: {{ store: 'rediss://:{PASSWORD}@127.0.0.1:{port}' }}"));
    let refusal = String::from_utf8(setup.run(&["serve"]).await.stderr).unwrap();
    assert!(refusal.contains("invalid peer certificate") && !refusal.contains(PASSWORD), "{refusal}");
    let host = setup.env("SSL_CERT_FILE", certificate).start().await;
    assert_eq!(host.say("hi").await.text(), "hi");
    assert_eq!(server.query::<Vec<String>>(&["KEYS", "*:thread"]).len(), 1);
}
