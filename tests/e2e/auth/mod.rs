//! `auth:`: who gets in, and whose threads they reach.

mod config;
mod cookies;
mod isolation;
mod key_sets;
mod tokens;

use jsonwebtoken::{EncodingKey, Header};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "0123456789abcdef0123456789abcdef";
const KEY: &str = "key-of-ann-0123456789";
const APP: &str = "https://app.example.com";

/// The mirror guest behind AG-UI and A2UI, both with this `auth:`.
fn guarded(auth: &str) -> Setup {
    let workflow = |id: &str, uri: &str| {
        format!(
            "- {{ id: {id}, trigger: {{ uri: '{uri}?resumable=true&corsOrigin={APP}', auth: {auth} }}, \
             steps: [target: 'wasm://mirror'] }}"
        )
    };
    let setup = Setup::new("pipelines: [{ id: mirror, source: '${GUESTS}/mirror.wasm' }]\nworkflows:");
    let setup = setup.and(&workflow("chat", "agui://127.0.0.1:${PORT}/"));
    setup.and(&workflow("surface", "a2ui://127.0.0.1:${PORT2}/")).env("SECRET", SECRET).env("KEY", KEY)
}

fn now() -> u64 {
    jsonwebtoken::get_current_timestamp()
}

/// Ann's claims from the issuer `shop`, with these changes. Null removes one.
fn claims(changes: Value) -> Value {
    let mut claims = json!({ "iss": "shop", "sub": "ann", "exp": now() + 3600 });
    json_patch::merge(&mut claims, &changes);
    claims
}

fn signed(changes: Value) -> String {
    signed_with(SECRET.as_bytes(), changes)
}

fn signed_with(secret: &[u8], changes: Value) -> String {
    jsonwebtoken::encode(&Header::default(), &claims(changes), &EncodingKey::from_secret(secret).unwrap()).unwrap()
}

/// The status, and the message of a refusal.
async fn verdict(request: RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let body: Value = response.json().await.unwrap_or_default();
    (status, body["message"].as_str().unwrap_or_default().to_owned())
}

async fn verdict_on(host: &TestHost, token: &str) -> (u16, String) {
    verdict(client().get(host.url("/info")).bearer_auth(token)).await
}

/// The exchange that the mirror got.
async fn exchange(request: RequestBuilder) -> Value {
    let response = request.json(&run_input(&new_thread(), &[user("u1", "hi")])).send().await.unwrap();
    Stream::new(response).await.finish().await.json()
}
