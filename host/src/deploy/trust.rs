//! The keys that components must be signed with.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use helix_sandbox::{Guest, LoadError, MAX_COMPONENT_BYTES, Sandbox};
use minisign_verify::{Error, PublicKey, Signature};

use super::{Component, DeployConfig};
use crate::settings::{Mistake, Text};

/// With no keys, anything is trusted. Errors read as the end of "the file ...".
#[derive(Clone, Default, PartialEq)]
pub struct Trust(Vec<PublicKey>);

impl Trust {
    pub fn new(config: &DeployConfig) -> Result<Trust, Mistake> {
        // A whole `minisign.pub` will do too: its last line is the key.
        let parse = |key: &Text| {
            PublicKey::from_base64(key.as_str().trim().lines().last().unwrap_or_default().trim()).map_err(|_| {
                key.mistake("this is not a minisign public key; copy the line that begins with RW from minisign.pub")
            })
        };
        config.trusted_keys.iter().map(parse).collect::<Result<_, _>>().map(Trust)
    }

    /// The compiler sees nothing that has not been verified.
    pub async fn load(&self, sandbox: &Arc<Sandbox>, component: &Component) -> anyhow::Result<Arc<Guest>> {
        ensure!(component.wasm.len() <= MAX_COMPONENT_BYTES, LoadError::TooLarge);
        self.verify(component).await?;
        Ok(Arc::new(sandbox.load(&component.wasm).await?))
    }

    pub async fn verify(&self, component: &Component) -> anyhow::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let (keys, Component { wasm, signature }) = (self.0.clone(), component.clone());
        let signature = signature
            .context("is not signed, and `deploy.trusted-keys` is set; sign it with `minisign -Sm FILE.wasm`")?;
        let signature =
            Signature::decode(&signature).ok().context("has a signature that is not in minisign's format")?;
        let verify = move || {
            let mut verdicts = keys.iter().map(|key| key.verify(&wasm, &signature, true));
            match verdicts.find(|verdict| !matches!(verdict, Err(Error::UnexpectedKeyId))) {
                Some(Ok(())) => Ok(()),
                Some(Err(_)) => Err(anyhow!("does not match its signature: it was changed after it was signed")),
                None => Err(anyhow!("is signed with a key that is not in `deploy.trusted-keys`")),
            }
        };
        tokio::task::spawn_blocking(verify).await?
    }
}
