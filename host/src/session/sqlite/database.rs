//! Opens a database file, and brings its schema up to date.

use std::fs::{DirBuilder, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use rusqlite::{Connection, TransactionBehavior};

/// Another process holds the lock for one step at a time; a wait this long means that it is stuck.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// More than there are statements, so that none is compiled twice.
const CACHED_STATEMENTS: usize = 64;

/// `synchronous = NORMAL` hands each commit to the kernel, which outlives the process, and waits
/// for the disk only at checkpoints.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
    PRAGMA wal_autocheckpoint = 8192;
    PRAGMA journal_size_limit = 67108864;";

/// `migrations[n]` takes the schema from version `n` to `n + 1`. One that has been released never changes.
pub fn open(path: &Path, migrations: &[&str]) -> anyhow::Result<Connection> {
    let open = || {
        create_private(path)?;
        prepare(Connection::open(path)?, migrations)
    };
    open().with_context(|| format!("cannot open {}", path.display()))
}

pub fn prepare(mut connection: Connection, migrations: &[&str]) -> anyhow::Result<Connection> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.execute_batch(SETTINGS)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        version as usize <= migrations.len(),
        "a newer helix-wasm-host wrote it (schema version {version}; this one reads up to {}). \
         Upgrade, or use another --data-dir",
        migrations.len()
    );
    for (reached, migration) in (1u32..).zip(migrations).skip(version as usize) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", reached)?;
    }
    transaction.commit()?;
    Ok(connection)
}

/// SQLite gives its side files the mode of the database.
fn create_private(path: &Path) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    // Closing a database that exists would drop the locks that this process holds on it.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
