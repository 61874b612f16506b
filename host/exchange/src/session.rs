//! Small named records that last from run to run in one thread.

use std::collections::HashMap;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Code, Failure};

/// Each round of a race has a winner, so this many overlapping calls can all get through.
const MAX_UPDATE_ATTEMPTS: usize = 1000;

#[async_trait]
pub trait Session: Send + Sync {
    async fn get(&self, name: &str) -> Result<Option<String>, Failure>;

    /// Writes `next` (None removes the record) only if the record is still `expected`.
    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure>;

    /// False if records last only until the run ends.
    fn lasts(&self) -> bool {
        false
    }
}

impl dyn Session {
    /// Changes a JSON record without losing an overlapping change: `change` runs again if another
    /// call got there first. A missing record is null. Gives what the winning attempt returned.
    pub async fn update<T>(
        &self,
        name: &str,
        mut change: impl FnMut(&mut Value) -> Result<T, Failure> + Send,
    ) -> Result<T, Failure> {
        for _ in 0..MAX_UPDATE_ATTEMPTS {
            let stored = self.get(name).await?;
            let mut value = match &stored {
                Some(text) => serde_json::from_str(text)
                    .map_err(|_| Failure::new(Code::StoreError, format!("The stored `{name}` is not JSON.")))?,
                None => Value::Null,
            };
            let result = change(&mut value)?;
            let next = (!value.is_null()).then(|| value.to_string());
            if next == stored || self.compare_and_set(name, stored.as_deref(), next.as_deref()).await? {
                return Ok(result);
            }
        }
        Err(Failure::new(Code::Overloaded, format!("Too many calls are changing `{name}` at once.")))
    }
}

/// For calls that have no thread to store in: records last until the run ends.
#[derive(Default)]
pub struct ScratchSession(Mutex<HashMap<String, String>>);

#[async_trait]
impl Session for ScratchSession {
    async fn get(&self, name: &str) -> Result<Option<String>, Failure> {
        Ok(self.0.lock().get(name).cloned())
    }

    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure> {
        let mut records = self.0.lock();
        if records.get(name).map(String::as_str) != expected {
            return Ok(false);
        }
        match next {
            Some(next) => records.insert(name.to_owned(), next.to_owned()),
            None => records.remove(name),
        };
        Ok(true)
    }
}
