//! Fetching a component.

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use futures::TryStreamExt;
use helix_sandbox::{LoadError, MAX_COMPONENT_BYTES};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};

use super::copies::has_digest;
use super::{Copies, LAYER_TYPE, Reference, Registries, SIGNATURE_ANNOTATION, changed, explain, pinned};
use crate::deploy::Component;

impl Registries {
    /// A tag is looked up each time. What a digest names is fetched only if there is no copy.
    pub async fn pull(&self, reference: &Reference, copies: &Copies) -> anyhow::Result<Component> {
        let pull = async {
            let layer = component_layer(&self.manifest(reference, copies).await?)?;
            let wasm = match copies.get(&layer.digest).await? {
                Some(wasm) => wasm,
                None => self.download(reference, &layer, copies).await?,
            };
            let signature = layer.annotations.as_ref().and_then(|annotations| annotations.get(SIGNATURE_ANNOTATION));
            Component::new(wasm, signature.map(String::as_bytes))
        };
        pull.await.with_context(|| format!("cannot pull oci://{reference}"))
    }

    async fn manifest(&self, reference: &Reference, copies: &Copies) -> anyhow::Result<Bytes> {
        if let Some(digest) = reference.digest()
            && let Some(manifest) = copies.get(digest).await?
        {
            return Ok(manifest);
        }
        let (client, auth) = self.connect(reference)?;
        // The client holds the manifest to a pinned digest.
        let pulled = client.pull_manifest_raw(reference, &auth, &[OCI_IMAGE_MEDIA_TYPE]).await;
        let (manifest, digest) = pulled.map_err(explain)?;
        copies.put(&digest, manifest.clone()).await?;
        if reference.digest().is_none() {
            tracing::info!("oci://{reference} is now {}", pinned(reference, &digest));
        }
        Ok(manifest)
    }

    async fn download(&self, reference: &Reference, layer: &OciDescriptor, copies: &Copies) -> anyhow::Result<Bytes> {
        let size = usize::try_from(layer.size).ok().filter(|size| *size <= MAX_COMPONENT_BYTES);
        let size = size.ok_or_else(|| anyhow!("it {}", LoadError::TooLarge))?;
        tracing::info!("Pulling {} KiB of oci://{reference}", size >> 10);
        let (client, auth) = self.connect(reference)?;
        client.store_auth_if_needed(reference.resolve_registry(), &auth).await;
        // By digest alone: a descriptor can also name URLs, which could be anywhere.
        let mut pieces = client.pull_blob_stream(reference, layer.digest.as_str()).await.map_err(explain)?.stream;
        let mut wasm = Vec::with_capacity(size);
        while wasm.len() < size {
            let piece = pieces.try_next().await.context("the download broke off")?;
            wasm.extend_from_slice(&piece.ok_or_else(changed)?);
        }
        let wasm = Bytes::from(wasm);
        ensure!(has_digest(&wasm, &layer.digest).await?, changed());
        copies.put(&layer.digest, wasm.clone()).await?;
        Ok(wasm)
    }
}

fn component_layer(manifest: &[u8]) -> anyhow::Result<OciDescriptor> {
    let layers = serde_json::from_slice::<OciImageManifest>(manifest).map(|manifest| manifest.layers);
    let layer = layers.unwrap_or_default().into_iter().find(|layer| layer.media_type == LAYER_TYPE);
    layer.with_context(|| format!("it is not a Wasm artifact, having no {LAYER_TYPE} layer; `push` makes one"))
}
