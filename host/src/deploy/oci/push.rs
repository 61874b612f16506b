//! Publishing a component.

use std::time::SystemTime;

use anyhow::{Context, ensure};
use bytes::Bytes;
use http::HeaderValue;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::json;

use super::{CONFIG_TYPE, LAYER_TYPE, Reference, Registries, SIGNATURE_ANNOTATION, explain, pinned};
use crate::deploy::Component;
use crate::deploy::component::digest;

impl Registries {
    /// Gives the reference that pins what was pushed.
    pub async fn push(&self, to: &Reference, component: &Component, imports: &[String]) -> anyhow::Result<String> {
        ensure!(to.digest().is_none(), "a digest is made by pushing; push to a tag, as in NAME:1.0");
        let wasm_digest = format!("sha256:{}", component.digest().await?);
        let config = json!({
            "created": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [wasm_digest],
            "component": { "imports": imports, "exports": ["run", "describe"] },
        });
        let config = Bytes::from(config.to_string());
        let config_digest = format!("sha256:{}", digest(config.clone()).await?);
        let mut layer = json!({ "mediaType": LAYER_TYPE, "digest": wasm_digest, "size": component.wasm.len() });
        if let Some(signature) = &component.signature {
            layer["annotations"] = json!({ SIGNATURE_ANNOTATION: signature });
        }
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_MEDIA_TYPE,
            "config": { "mediaType": CONFIG_TYPE, "digest": config_digest, "size": config.len() },
            "layers": [layer],
        });
        let manifest = Bytes::from(manifest.to_string());

        let (client, auth) = self.connect(to)?;
        let upload = async {
            client.store_auth_if_needed(to.resolve_registry(), &auth).await;
            client.push_blob(to, component.wasm.clone(), &wasm_digest).await?;
            client.push_blob(to, config, &config_digest).await?;
            client.push_manifest_raw(to, manifest.clone(), HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE)).await
        };
        upload.await.map_err(explain).with_context(|| format!("cannot push to oci://{to}"))?;
        Ok(pinned(to, &format!("sha256:{}", digest(manifest).await?)))
    }
}
