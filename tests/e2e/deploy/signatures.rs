//! Signatures, made by the real `minisign`.

use std::process::Command;

use super::*;

fn minisign(setup: &Setup, arguments: &[&str]) {
    succeeds(
        Command::new("minisign").args(arguments).current_dir(setup.path("")).output().expect("minisign is on PATH"),
    );
}

/// Makes a key pair, and gives the public key.
pub fn new_key(setup: &Setup, name: &str) -> String {
    minisign(setup, &["-G", "-W", "-p", &format!("{name}.pub"), "-s", &format!("{name}.key")]);
    read(setup, &format!("{name}.pub")).lines().last().unwrap().to_owned()
}

pub fn sign(setup: &Setup, file: &str, key: &str) {
    minisign(setup, &["-S", "-s", &format!("{key}.key"), "-m", file]);
}

pub fn trusting(keys: &[&str]) -> String {
    format!("deploy: {{ trusted-keys: {keys:?} }}\n")
}

#[tokio::test]
#[ignore = "needs minisign: make test-all"]
async fn with_trusted_keys_only_what_they_signed_is_deployed() {
    let setup = setup(&yaml("app"));
    let [first, second, _] = ["first", "second", "stranger"].map(|name| new_key(&setup, name));
    let mut host = setup.and(&trusting(&[&first, &second])).start().await;
    sign(&host.setup, "blue.wasm", "second");
    ok(&host.setup, "deploy blue.wasm --name app").await;
    assert_has(&ok(&host.setup, "inspect blue.wasm").await, "made with a trusted key");

    let deploy = async |reason| assert_has(&refused(&host.setup, "deploy pink.wasm --name app").await, reason);
    deploy("is not signed").await;
    sign(&host.setup, "pink.wasm", "stranger");
    deploy("a key that is not in `deploy.trusted-keys`").await;
    write(&host.setup, "pink.wasm.minisig", read(&host.setup, "blue.wasm.minisig"));
    deploy("changed after it was signed").await;
    write(&host.setup, "pink.wasm.minisig", "trust me");
    deploy("not in minisign's format").await;
    host.restart().await;
    assert_eq!(version(&host).await, "blue");
}

#[tokio::test]
#[ignore = "needs minisign: make test-all"]
async fn keys_hold_for_files_and_for_what_was_deployed_before_them() {
    let mut host = setup(&yaml("app")).start().await;
    let trust = trusting(&[&new_key(&host.setup, "team")]);
    ok(&host.setup, "deploy blue.wasm --name app").await;
    write(&host.setup, "helix.yaml", yaml("app") + &trust);
    assert_has(&refused(&host.setup, "reload").await, "of `app` is not signed");
    host.restart().await;
    assert_eq!(status(&host).await, 503);
    assert_has(&String::from_utf8_lossy(&host.setup.run(&["list"]).await.stderr), "is not signed");
    sign(&host.setup, "pink.wasm", "team");
    ok(&host.setup, "deploy pink.wasm --name app").await;
    assert_has(&refused(&host.setup, "rollback app").await, "is not signed");
    assert_eq!(version(&host).await, "pink");

    write(&host.setup, "helix.yaml", yaml("blue.wasm") + &trust);
    assert_has(&host.setup.mistake().await, "helix.yaml:2: blue.wasm is not signed");
    write(&host.setup, "helix.yaml", yaml("pink.wasm") + &trust);
    ok(&host.setup, "check").await;
}

#[tokio::test]
async fn a_key_that_cannot_be_read_is_a_mistake() {
    assert_has(&setup(&trusting(&["minisign.pub"])).mistake().await, "helix.yaml:1: this is not a minisign public key");
}
