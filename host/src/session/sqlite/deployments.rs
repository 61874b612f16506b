//! Deployments, in a database of their own so that a large component never delays a turn.

use std::path::Path;

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Blob, Failure};
use rusqlite::{Connection, Result, params};

use super::database;
use super::queue::{Cached, Queue};
use crate::session::store::Deployments;

pub const FILE_NAME: &str = "deployments.db";
const MIGRATIONS: &[&str] = &["
    CREATE TABLE blobs (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE records (name TEXT PRIMARY KEY, value TEXT NOT NULL);"];

pub struct SqliteDeployments(Queue);

impl SqliteDeployments {
    pub fn open(data_dir: &Path) -> anyhow::Result<Self> {
        let connection = database::open(&data_dir.join(FILE_NAME), MIGRATIONS)?;
        // Deployments are rare enough to wait for the disk.
        connection.pragma_update(None, "synchronous", "FULL")?;
        Ok(SqliteDeployments(Queue::new(connection)))
    }
}

fn record(db: &Connection, name: &str) -> Result<Option<String>> {
    db.one("SELECT value FROM records WHERE name = ?", [name], |row| row.get(0))
}

#[async_trait]
impl Deployments for SqliteDeployments {
    async fn put_blob(&self, bytes: Bytes) -> Result<String, Failure> {
        let put = move |db: &Connection| {
            let digest = Blob::new(bytes.clone()).digest;
            db.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![digest, &bytes[..]]).map(|_| digest)
        };
        self.0.write(put).await
    }

    async fn blob(&self, digest: &str) -> Result<Option<Bytes>, Failure> {
        let (sql, digest) = ("SELECT bytes FROM blobs WHERE digest = ?", digest.to_owned());
        self.0.read(move |db: &Connection| db.one(sql, [digest], |row| row.get::<_, Vec<u8>>(0).map(Bytes::from))).await
    }

    async fn remove_blob(&self, digest: &str) -> Result<(), Failure> {
        let digest = digest.to_owned();
        self.0.write(move |db: &Connection| db.run("DELETE FROM blobs WHERE digest = ?", [digest]).map(drop)).await
    }

    async fn blobs(&self) -> Result<Vec<String>, Failure> {
        self.0.read(|db: &Connection| db.all("SELECT digest FROM blobs ORDER BY digest", [], |row| row.get(0))).await
    }

    async fn record(&self, name: &str) -> Result<Option<String>, Failure> {
        let name = name.to_owned();
        self.0.read(move |db: &Connection| record(db, &name)).await
    }

    async fn records(&self, prefix: &str) -> Result<Vec<(String, String)>, Failure> {
        let sql = "SELECT name, value FROM records WHERE substr(name, 1, length(?1)) = ?1 ORDER BY name";
        let prefix = prefix.to_owned();
        self.0.read(move |db: &Connection| db.all(sql, [prefix], |row| row.try_into())).await
    }

    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure> {
        let (name, expected, next) = (name.to_owned(), expected.map(str::to_owned), next.map(str::to_owned));
        let set = move |db: &Connection| {
            if record(db, &name)? != expected {
                return Ok(false);
            }
            match next {
                Some(value) => db.run("REPLACE INTO records VALUES (?, ?)", [name, value]),
                None => db.run("DELETE FROM records WHERE name = ?", [name]),
            }
            .map(|_| true)
        };
        self.0.write(set).await
    }
}
