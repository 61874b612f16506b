//! `helix.ocr`, however it is spelled.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::{Mistake, Text};

/// The service that reads scanned PDFs. `HELIX_OCR_*` in the environment wins over these.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct OcrConfig {
    /// `docling` (the default), `mistral` or `none`.
    pub backend: Option<Text>,
    /// The service's base URL. By default `http://localhost:5001`, or Mistral's API.
    pub endpoint: Option<Text>,
    /// The service's key, if it needs one.
    #[serde(rename = "api_key", alias = "api-key")]
    pub api_key: Option<Text>,
}

/// The `helix:` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelixConfig {
    /// The service that reads scanned PDFs.
    #[serde(default)]
    ocr: OcrConfig,
    /// The same as `backend` under `ocr`.
    #[serde(rename = "ocr.backend")]
    backend: Option<Text>,
    /// The same as `endpoint` under `ocr`.
    #[serde(rename = "ocr.endpoint")]
    endpoint: Option<Text>,
    /// The same as `api_key` under `ocr`.
    #[serde(rename = "ocr.api_key", alias = "ocr.api-key")]
    api_key: Option<Text>,
}

impl HelixConfig {
    /// Joins this block with the top-level `helix.ocr` and the top-level `helix.ocr.*` keys.
    pub fn ocr(&self, block: &OcrConfig, dotted: &OcrConfig) -> Result<OcrConfig, Mistake> {
        Ok(OcrConfig {
            backend: once("backend", [&self.ocr.backend, &self.backend, &block.backend, &dotted.backend])?,
            endpoint: once("endpoint", [&self.ocr.endpoint, &self.endpoint, &block.endpoint, &dotted.endpoint])?,
            api_key: once("api_key", [&self.ocr.api_key, &self.api_key, &block.api_key, &dotted.api_key])?,
        })
    }
}

fn once(key: &str, spellings: [&Option<Text>; 4]) -> Result<Option<Text>, Mistake> {
    let mut given = spellings.into_iter().flatten();
    match (given.next(), given.next()) {
        (Some(first), Some(second)) => {
            Err(second.mistake(format!("`helix.ocr.{key}` is also set on line {}; keep one of the two", first.line)))
        }
        (first, _) => Ok(first.cloned()),
    }
}

impl OcrConfig {
    /// The settings in force. An empty value counts as none, as Compose files pass unset ones on.
    pub(super) fn with_environment(self) -> Self {
        let pick = |variable, written: Option<Text>| {
            let values = std::env::var(variable).ok().map(Text::literal).into_iter().chain(written);
            values.into_iter().find(|value| !value.as_str().trim().is_empty())
        };
        OcrConfig {
            backend: pick("HELIX_OCR_BACKEND", self.backend),
            endpoint: pick("HELIX_OCR_ENDPOINT", self.endpoint),
            api_key: pick("HELIX_OCR_API_KEY", self.api_key),
        }
    }
}
