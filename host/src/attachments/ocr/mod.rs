//! The client of the OCR service.

mod backend;
mod config;

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};
use regex::Regex;
use tokio::sync::Semaphore;
use url::Url;

use self::backend::Backend;
pub use self::config::{HelixConfig, OcrConfig};
use super::reading::{Gap, Reading};
use crate::outbound::{http_client, http_url, scrub};
use crate::settings::{Mistake, Text};

/// Just past the 120 seconds after which docling-serve gives up by itself.
const TIMEOUT: Duration = Duration::from_secs(130);

/// Each call holds a file in base64, and an OCR server works on few at a time anyway.
const MAX_CALLS_AT_ONCE: usize = 8;

/// Room for a server that embeds page images although it was asked not to.
const MAX_REPLY_BYTES: usize = 32 << 20;

/// Embedded images, and docling's placeholder for one.
static IMAGES: LazyLock<Regex> = LazyLock::new(|| {
    let data = r"data:image/[a-z0-9.+;=-]*;base64,";
    Regex::new(&format!(r"{data}[A-Za-z0-9+/=]*|!\[[^\]\n]*\]\({data}[^)]*\)|<!-- image -->")).expect("a fixed pattern")
});

pub struct Ocr {
    backend: Backend,
    url: Url,
    headers: HeaderMap,
    calls: Semaphore,
}

impl Ocr {
    /// None for `backend: none`.
    pub fn new(config: OcrConfig) -> Result<Option<Self>, Mistake> {
        let OcrConfig { backend, endpoint, api_key } = config.with_environment();
        let name = backend.unwrap_or_else(|| Text::literal("docling"));
        let backend = match name.as_str().trim().to_ascii_lowercase().as_str() {
            "docling" => Backend::Docling,
            "mistral" => Backend::Mistral,
            "none" => return Ok(None),
            _ => {
                return Err(name.mistake(format!(
                    "`{name}` is not an OCR back end; set `helix.ocr.backend` or HELIX_OCR_BACKEND to docling, \
                     mistral or none"
                )));
            }
        };
        if backend == Backend::Mistral && api_key.is_none() && endpoint.is_none() {
            return Err(name.mistake("Mistral's OCR needs a key; set `helix.ocr.api_key` or HELIX_OCR_API_KEY"));
        }
        let mut headers = HeaderMap::new();
        if let Some(key) = api_key {
            let (header, value) = backend.key_header(key.as_str().trim());
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| key.mistake("the OCR key holds a line break or control character; copy it again"))?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        let url = call_url(backend, &endpoint.unwrap_or_else(|| Text::literal(backend.default_endpoint())))?;
        Ok(Some(Ocr { backend, url, headers, calls: Semaphore::new(MAX_CALLS_AT_ONCE) }))
    }

    /// Never retries: after a 504 the server is still working on the file.
    pub async fn read(&self, pdf: &[u8]) -> anyhow::Result<Reading> {
        let reply = tokio::time::timeout(TIMEOUT, self.call(pdf)).await.map_err(|_| anyhow!("no answer in time"))??;
        let recognized = self.backend.read_reply(&reply)?;
        let text = IMAGES.replace_all(&recognized.markdown, "");
        Ok(Reading::new(text.trim().to_owned(), recognized.is_partial.then_some(Gap::PartlyRecognized)))
    }

    async fn call(&self, pdf: &[u8]) -> anyhow::Result<Vec<u8>> {
        let _turn = self.calls.acquire().await?;
        let request = http_client(&self.url)?.post(self.url.clone()).headers(self.headers.clone());
        let request = request.json(&self.backend.request(&BASE64_STANDARD.encode(pdf)));
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let mut body = Vec::new();
        while let Some(piece) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            ensure!(body.len() + piece.len() <= MAX_REPLY_BYTES, "its answer is over {MAX_REPLY_BYTES} bytes");
            body.extend_from_slice(&piece);
        }
        Ok(body)
    }

    /// For the log, without the key.
    pub fn describe(&self, error: &anyhow::Error) -> String {
        let cause = scrub(&format!("{error:#}"), &self.url, self.headers.values());
        format!("OCR at {} failed: {cause}", self.url.origin().ascii_serialization())
    }
}

/// Takes a base URL with or without `/v1`, or the whole URL of the call.
fn call_url(backend: Backend, endpoint: &Text) -> Result<Url, Mistake> {
    let mut url = http_url(endpoint, "helix.ocr.endpoint (HELIX_OCR_ENDPOINT)")?;
    let base = url.path().trim_end_matches('/').trim_end_matches(backend.path()).trim_end_matches("/v1");
    url.set_path(&format!("{base}{}", backend.path()));
    Ok(url)
}
