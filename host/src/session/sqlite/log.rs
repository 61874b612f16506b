//! Moves the write-ahead log into the database, on a connection of its own so that turns do not wait for the disk.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;

use crate::session::store::failed;

/// How much a power cut can lose. Shorter would copy the same pages more often.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);
/// Turns wait while the log is emptied, so an attempt that meets another program's reading gives up soon.
const PATIENCE: Duration = Duration::from_millis(50);
/// With their pauses, these outlast any step of another host or of `sessions`.
const SCRUB_ATTEMPTS: usize = 40;

#[derive(Clone)]
pub struct Log(Arc<Mutex<Connection>>);

impl Log {
    /// Makes a checkpoint soon after each of `writes`.
    pub fn follow(connection: Connection, mut writes: watch::Receiver<bool>) -> rusqlite::Result<Log> {
        connection.busy_timeout(PATIENCE)?;
        let log = Log(Arc::new(Mutex::new(connection)));
        let follower = log.clone();
        tokio::spawn(async move {
            while writes.changed().await.is_ok() {
                tokio::time::sleep(CHECKPOINT_INTERVAL).await;
                writes.mark_unchanged();
                follower.checkpoint("PASSIVE").await;
            }
        });
        Ok(log)
    }

    /// Empties the log, which still holds what has been erased.
    pub async fn scrub(&self) {
        for _ in 0..SCRUB_ATTEMPTS {
            // The first does most of the copying without the write lock.
            if self.checkpoint("PASSIVE").await && self.checkpoint("TRUNCATE").await {
                return;
            }
            tokio::time::sleep(PATIENCE).await;
        }
        tracing::warn!("erased sessions stay in SQLite's log for now, because another program is reading it");
    }

    /// False if the database was busy.
    async fn checkpoint(&self, mode: &'static str) -> bool {
        let connection = self.0.clone();
        let busy = tokio::task::spawn_blocking(move || {
            connection.lock().query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get(0)).map_err(failed)
        });
        matches!(busy.await, Ok(Ok(false)))
    }
}
