//! Changes that steps make to headers, properties, shared state and session state.

use helix_exchange::{Chunk, Exchange, Failure, apply_patch, names};
use serde_json::{Value, json};

/// Brings the exchange up to date with what a guest did, for the steps that follow.
pub async fn apply(exchange: &mut Exchange, changes: Vec<Chunk>) -> Result<(), Failure> {
    let mut shared_state = None;
    let mut session_state = None;
    for change in changes {
        match change {
            Chunk::SetHeader(header) => _ = exchange.headers.insert(header.0.into(), header.1),
            Chunk::SetProperty(property) if property.0 == names::SESSION_STATE => session_state = Some(property.1),
            Chunk::SetProperty(property) => _ = exchange.properties.insert(property.0.into(), property.1),
            Chunk::State(state) => shared_state = Some(*state),
            Chunk::StatePatch(patch) => {
                apply_patch(shared_state.get_or_insert_with(|| shared_state_of(exchange)), &patch)?
            }
            _ => {}
        }
    }
    if let Some(state) = shared_state {
        exchange.headers.insert(names::AGUI_STATE.into(), state.to_string());
    }
    // With nothing to write this still reads the state, which the guest may have changed itself.
    let given = session_state_of(exchange);
    update_session_state(exchange, |exchange| {
        Ok(match &session_state {
            Some(written) => merge_change(session_state_of(exchange), &given, written),
            None => session_state_of(exchange),
        })
    })
    .await
}

fn shared_state_of(exchange: &Exchange) -> Value {
    exchange.header(names::AGUI_STATE).and_then(|state| serde_json::from_str(state).ok()).unwrap_or(json!({}))
}

/// `next` sees the state as it is now, and runs again if another call changes it meanwhile.
pub async fn update_session_state(
    exchange: &mut Exchange,
    next: impl Fn(&Exchange) -> Result<Value, Failure> + Send + Sync,
) -> Result<(), Failure> {
    let session = exchange.session.clone();
    let update = session.update(names::SESSION_STATE, |state| {
        exchange.properties.insert(names::SESSION_STATE.into(), state.take());
        *state = next(exchange)?;
        if state.is_null() {
            exchange.properties.remove(names::SESSION_STATE);
        } else {
            exchange.properties.insert(names::SESSION_STATE.into(), state.clone());
        }
        Ok(())
    });
    update.await
}

fn session_state_of(exchange: &Exchange) -> Value {
    exchange.properties.get(names::SESSION_STATE).cloned().unwrap_or_default()
}

/// Carries over to `current` the keys that a guest changed, so that other calls' keys survive.
fn merge_change(current: Value, given: &Value, written: &Value) -> Value {
    let (Value::Object(mut current), Some(written)) = (current, written.as_object()) else { return written.clone() };
    current.retain(|key, _| written.contains_key(key) || given.get(key).is_none());
    let changed = written.iter().filter(|(key, value)| given.get(key) != Some(value));
    current.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
    current.into()
}
