//! The host as its operator meets it: limits, slow peers, stopping, and what it reports.

mod callers;
mod nginx;
mod peers;
mod reports;
mod stalled_log;
mod stopping;
mod traces;

use crate::support::{Setup, client};

const KEYS: [&str; 2] = ["ann-0123456789abcdef0123456789abcdef", "bob-0123456789abcdef0123456789abcdef"];

async fn status(url: String) -> u16 {
    client().get(url).send().await.unwrap().status().as_u16()
}

/// An endpoint that takes only those keys.
fn signed_in() -> Setup {
    let yaml = "workflows:
- id: chat
  trigger:
    uri: agui://127.0.0.1:${PORT}/
    auth: { api-keys: [{ id: ann, key: '${ANN}' }, { id: bob, key: '${BOB}' }] }
  steps: [transform: { starlang: payload }]
";
    Setup::new(yaml).env("ANN", KEYS[0]).env("BOB", KEYS[1])
}
