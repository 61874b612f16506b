//! Deploying, reloading, registries, signatures and grants.

mod addresses;
mod admin;
mod commands;
mod dev;
mod grants;
mod many_hosts;
mod registry;
mod reload;
mod signatures;
mod versions;

use std::process::Output;

use sha2::{Digest, Sha256};

use crate::support::*;

/// `wasm://p` behind AG-UI on `port`, with the grant that `stamp` needs.
fn yaml(source: &str) -> String {
    format!(
        "pipelines:\n- {{ id: p, source: '{source}', model: {{ provider: openai, model: m }} }}\n\
         workflows:\n- {{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'wasm://p'] }}\n"
    )
}

/// A folder that has the versions `blue.wasm` and `pink.wasm`.
fn setup(yaml: &str) -> Setup {
    let setup = Setup::new(yaml).env("OPENAI_API_KEY", "test-key");
    setup.file("blue.wasm", stamped("blue")).file("pink.wasm", stamped("pink"))
}

/// A guest that answers with these four letters.
fn stamped(stamp: &str) -> Vec<u8> {
    let mut wasm = built("stamp");
    let at = memchr::memmem::find(&wasm, b"stamp:????").unwrap() + "stamp:".len();
    wasm[at..at + 4].copy_from_slice(stamp.as_bytes());
    wasm
}

fn digest(stamp: &str) -> String {
    hex::encode(Sha256::digest(stamped(stamp)))
}

/// The stdout of a command that must succeed.
async fn ok(setup: &Setup, command: &str) -> String {
    succeeds(setup.run(&Vec::from_iter(command.split(' '))).await)
}

/// The stderr of a command that must fail.
async fn refused(setup: &Setup, command: &str) -> String {
    fails(setup.run(&Vec::from_iter(command.split(' '))).await)
}

#[track_caller]
fn fails(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

fn write(setup: &Setup, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(setup.path(name), content).unwrap();
}

fn read(setup: &Setup, name: &str) -> String {
    std::fs::read_to_string(setup.path(name)).unwrap().trim().to_owned()
}

fn message(text: &str) -> serde_json::Value {
    run_input(&new_thread(), &[user("u1", text)])
}

async fn status(host: &TestHost) -> u16 {
    host.post("/", &message("hi")).await.status().as_u16()
}

async fn version(host: &TestHost) -> String {
    host.say("hi").await.text()
}

fn admin_call(setup: &Setup, method: http::Method, path: &str) -> reqwest::RequestBuilder {
    let url = format!("{}{path}", read(setup, ".helix/admin-url"));
    client().request(method, url).bearer_auth(read(setup, ".helix/admin-token"))
}
