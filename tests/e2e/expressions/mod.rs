//! CEL expressions and Starlang scripts.

mod builders;
mod language;
mod starlang;

use std::sync::Arc;

use helix_exchange::{Body, Chunk, Exchange, Failure, RunScope};
use helix_wasm_host::expression::Transform;
use helix_wasm_host::settings::Located;
use serde_json::Value;

fn scope() -> RunScope {
    RunScope::new("run".into(), 10, 10, 1 << 20)
}

fn exchange(payload: Value) -> Exchange {
    let body = match payload {
        Value::String(text) => Body::Text(text),
        other => Body::Json(other),
    };
    Exchange::new(body, Arc::new(scope()))
}

/// As if written from line 10 on.
fn written(source: &str) -> Located<String> {
    Located { value: source.into(), line: 10 }
}

fn transform(script: &str, payload: Value) -> Result<Chunk, Failure> {
    Transform::compile(&written(script)).unwrap().apply(&exchange(payload))
}
