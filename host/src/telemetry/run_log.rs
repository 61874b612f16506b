//! A copy of one run's log lines, for whoever is watching that run.

use std::collections::BTreeMap;
use std::fmt::Debug;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

/// Several guests' worth, in case the watcher stops reading.
const MAX_WAITING_LINES: usize = 1000;

/// The lines not yet taken, by run id.
static WATCHED: Mutex<BTreeMap<String, Vec<Value>>> = Mutex::new(BTreeMap::new());

/// Collects until it is dropped.
pub struct RunLog(String);

impl RunLog {
    pub fn of(run_id: &str) -> RunLog {
        WATCHED.lock().insert(run_id.to_owned(), Vec::new());
        RunLog(run_id.to_owned())
    }

    /// Each is an object of the line's fields and its `level`.
    pub fn take(&self) -> Vec<Value> {
        WATCHED.lock().get_mut(&self.0).map(std::mem::take).unwrap_or_default()
    }
}

impl Drop for RunLog {
    fn drop(&mut self) {
        WATCHED.lock().remove(&self.0);
    }
}

/// Copies the lines whose `run` field is being watched.
pub struct RunLogLayer;

impl<S: Subscriber> Layer<S> for RunLogLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if WATCHED.lock().is_empty() {
            return;
        }
        let mut line = Map::from_iter([("level".into(), event.metadata().level().as_str().into())]);
        event.record(&mut |field: &Field, value: &dyn Debug| {
            _ = line.insert(field.name().into(), format!("{value:?}").into())
        });
        let Some(Value::String(run)) = line.shift_remove("run") else { return };
        if let Some(lines) = WATCHED.lock().get_mut(&run).filter(|lines| lines.len() < MAX_WAITING_LINES) {
            lines.push(line.into());
        }
    }
}
