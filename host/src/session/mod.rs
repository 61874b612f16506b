//! Where threads, their files and deployments are kept: SQLite, memory, or Redis for many hosts.

mod config;
mod history;
mod redis;
mod sqlite;
mod store;
mod stored;
mod transfer;

use std::path::Path;
use std::sync::Arc;

use anyhow::{bail, ensure};

pub use config::SessionsConfig;
pub use redis::{Admitted, Asker, Lease, Peers};
pub use store::{
    Change, Deployments, Store, Thread, ThreadEdit, ThreadInfo, ThreadKey, ThreadPage, ThreadQuery, blobs, sender_at,
};
pub use transfer::move_to_redis;

use config::Location;

/// None for `store: none`. Expired threads are removed for as long as the store is held.
pub async fn open(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<Option<Arc<dyn Store>>> {
    let retention = config.retention()?;
    Ok(match config.location()? {
        Location::None => None,
        Location::Memory => Some(sqlite::Sqlite::in_memory(retention, config.memory.bytes())?.swept()),
        Location::Sqlite => Some(sqlite::Sqlite::open(data_dir, retention)?.swept()),
        Location::Redis(info) => Some(Arc::new(redis::Redis::new(redis::connect(*info).await?, retention)?)),
    })
}

/// For an operator's commands. It has no sweep: given the wrong configuration, they must not apply its retention.
pub async fn open_existing(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<Arc<dyn Store>> {
    Ok(match config.location()? {
        Location::Sqlite => Arc::new(existing_sqlite(config, data_dir)?),
        Location::Redis(info) => Arc::new(redis::Redis::new(redis::connect(*info).await?, config.retention()?)?),
        Location::Memory | Location::None => bail!("`store: {}` keeps no sessions outside a host", config.store),
    })
}

fn existing_sqlite(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<sqlite::Sqlite> {
    let path = data_dir.join(sqlite::FILE_NAME);
    ensure!(path.try_exists()?, "there is no {}; give the host's --data-dir", path.display());
    sqlite::Sqlite::open(data_dir, config.retention()?)
}

/// Deployments outlive the process whatever `store:` says, so only Redis moves them out of `data_dir`.
pub async fn open_deployments(config: &SessionsConfig, data_dir: &Path) -> anyhow::Result<Arc<dyn Deployments>> {
    Ok(match config.location()? {
        Location::Redis(info) => Arc::new(redis::RedisDeployments(redis::connect(*info).await?)),
        _ => Arc::new(sqlite::SqliteDeployments::open(data_dir)?),
    })
}
