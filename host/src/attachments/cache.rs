//! Readings by content hash: clients send every attachment again on every turn.

use std::sync::Arc;

use mime::Mime;
use quick_cache::Weighter;

use super::reading::{Gap, Reading};

/// Some 600 documents of full length, or many thousands of ordinary ones.
const CAPACITY_BYTES: u64 = 64 << 20;

/// Sizes the table. Few enough that it is not split into shards too small for a long document.
const EXPECTED_ENTRIES: usize = 512;

/// An entry's key and bookkeeping, so that empty readings are bounded too.
const ENTRY_BYTES: usize = 512;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub digest: String,
    pub stage: Stage,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Stage {
    /// The same bytes can read differently under another type or charset.
    Extracted(Option<Mime>),
    Recognized,
    /// Marks a file on which OCR kept a run waiting and then failed.
    Stalled,
}

#[derive(Clone)]
struct ByText;

impl Weighter<Key, Arc<Reading>> for ByText {
    fn weight(&self, key: &Key, reading: &Arc<Reading>) -> u64 {
        let label = match &key.stage {
            Stage::Extracted(Some(claimed)) => claimed.as_ref().len(),
            _ => 0,
        };
        (ENTRY_BYTES + label + reading.text.len()) as u64
    }
}

pub struct Cache(quick_cache::sync::Cache<Key, Arc<Reading>, ByText>);

impl Cache {
    pub fn new() -> Self {
        Cache(quick_cache::sync::Cache::with_weighter(EXPECTED_ENTRIES, CAPACITY_BYTES, ByText))
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Reading>> {
        self.0.get(key)
    }

    pub fn mark(&self, key: Key) {
        self.0.insert(key, Arc::default());
    }

    /// Runs that want the same file at once share one `read`. What may pass is not kept.
    pub async fn get_or_read<E>(
        &self,
        key: &Key,
        read: impl Future<Output = Result<Reading, E>>,
    ) -> Result<Arc<Reading>, E> {
        match self.0.get_value_or_guard_async(key).await {
            Ok(reading) => Ok(reading),
            Err(vacancy) => {
                let reading = Arc::new(read.await?);
                if reading.gap != Some(Gap::TimedOut) {
                    _ = vacancy.insert(reading.clone());
                }
                Ok(reading)
            }
        }
    }
}
