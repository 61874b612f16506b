//! Where threads, their files and deployments are kept: SQLite, memory, or Redis for many hosts.

pub mod cli;
mod config;
mod history;
mod redis;
mod sqlite;
mod store;
mod stored;

use std::path::Path;
use std::sync::Arc;

pub use config::{Location, SessionsConfig};
pub use redis::{Admitted, Asker, Lease, Peers};
pub use store::{
    Change, Deployments, Store, Thread, ThreadEdit, ThreadInfo, ThreadKey, ThreadPage, ThreadQuery, sender_at,
};

/// None for `store: none`. Expired threads are removed for as long as the store is held.
pub async fn open(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<Option<Arc<dyn Store>>> {
    let retention = config.retention()?;
    Ok(match config.location()? {
        Location::None => None,
        Location::Memory => Some(sqlite::Sqlite::in_memory(retention, config.memory.as_u64())?.swept()),
        Location::Sqlite => Some(sqlite::Sqlite::open(data_dir, retention)?.swept()),
        Location::Redis(info) => Some(Arc::new(redis::Redis::new(redis::connect(*info).await?, retention)?)),
    })
}

/// Deployments outlive the process whatever `store:` says, so only Redis moves them out of `data_dir`.
pub async fn open_deployments(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<Arc<dyn Deployments>> {
    Ok(match config.location()? {
        Location::Redis(info) => Arc::new(redis::RedisDeployments(redis::connect(*info).await?)),
        _ => Arc::new(sqlite::SqliteDeployments::open(data_dir)?),
    })
}
