//! Deployments, which all hosts share.

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Blob, Failure};
use redis::Cmd;

use super::files::File;
use super::keys::{DEPLOYED_BLOBS, DEPLOYED_RECORDS};
use super::link::Link;
use super::{optional, scripts};
use crate::session::store::{Deployments, failed};

pub struct RedisDeployments(pub Link);

impl RedisDeployments {
    fn file<'a>(&'a self, digest: &'a str) -> File<'a> {
        File { link: &self.0, key: DEPLOYED_BLOBS.into(), digest }
    }
}

#[async_trait]
impl Deployments for RedisDeployments {
    async fn put_blob(&self, bytes: Bytes) -> Result<String, Failure> {
        let content = bytes.clone();
        let digest = tokio::task::spawn_blocking(|| Blob::new(content).digest).await.map_err(failed)?;
        self.file(&digest).write(&bytes, 0).await?;
        Ok(digest)
    }

    async fn blob(&self, digest: &str) -> Result<Option<Bytes>, Failure> {
        self.file(digest).read().await
    }

    async fn remove_blob(&self, digest: &str) -> Result<(), Failure> {
        self.file(digest).remove().await
    }

    async fn blobs(&self) -> Result<Vec<String>, Failure> {
        let mut fields: Vec<String> = self.0.query(&Cmd::hkeys(DEPLOYED_BLOBS)).await?;
        fields.retain(|field| !field.contains(':'));
        fields.sort();
        Ok(fields)
    }

    async fn record(&self, name: &str) -> Result<Option<String>, Failure> {
        self.0.query(&Cmd::hget(DEPLOYED_RECORDS, name)).await
    }

    async fn records(&self, prefix: &str) -> Result<Vec<(String, String)>, Failure> {
        let mut records: Vec<(String, String)> = self.0.query(&Cmd::hgetall(DEPLOYED_RECORDS)).await?;
        records.retain(|(name, _)| name.starts_with(prefix));
        records.sort();
        Ok(records)
    }

    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure> {
        self.0.invoke(scripts::SET_FIELD.key(DEPLOYED_RECORDS).arg((name, optional(expected), optional(next)))).await
    }
}
