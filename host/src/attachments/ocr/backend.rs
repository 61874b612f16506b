//! The wire formats of docling-serve and Mistral.

use anyhow::ensure;
use http::HeaderName;
use serde::Deserialize;
use serde_json::{Value, json};

/// docling-serve answers 504 after 120 seconds. Stopping just before that keeps the pages done so far.
const DOCLING_TIMEOUT_SECONDS: u32 = 110;

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Docling,
    Mistral,
}

pub struct Recognized {
    pub markdown: String,
    pub is_partial: bool,
}

impl Backend {
    pub fn default_endpoint(self) -> &'static str {
        match self {
            Backend::Docling => "http://localhost:5001",
            Backend::Mistral => "https://api.mistral.ai",
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Backend::Docling => "/v1/convert/source",
            Backend::Mistral => "/v1/ocr",
        }
    }

    pub fn key_header(self, key: &str) -> (HeaderName, String) {
        match self {
            Backend::Docling => (HeaderName::from_static("x-api-key"), key.to_owned()),
            Backend::Mistral => (http::header::AUTHORIZATION, format!("Bearer {key}")),
        }
    }

    pub fn request(self, base64: &str) -> Value {
        match self {
            Backend::Docling => json!({
                "sources": [{"kind": "file", "filename": "upload.pdf", "base64_string": base64}],
                // Without a target, a server that has artifact storage answers with links.
                "target": {"kind": "inbody"},
                "options": {
                    "to_formats": ["md"],
                    "do_ocr": true,
                    // Only a file whose text layer is missing or wrong gets here.
                    "force_ocr": true,
                    "image_export_mode": "placeholder",
                    "include_images": false,
                    "document_timeout": DOCLING_TIMEOUT_SECONDS,
                },
            }),
            Backend::Mistral => json!({
                "model": "mistral-ocr-latest",
                "document": {"type": "document_url", "document_url": format!("data:application/pdf;base64,{base64}")},
                "include_image_base64": false,
            }),
        }
    }

    pub fn read_reply(self, body: &[u8]) -> anyhow::Result<Recognized> {
        match self {
            Backend::Docling => {
                let DoclingReply { status, document, errors } = serde_json::from_slice(body)?;
                let is_partial = status == "partial_success";
                ensure!(status == "success" || is_partial, "the conversion ended as {status:?}: {errors}");
                let markdown = document.and_then(|document| document.md_content).unwrap_or_default();
                Ok(Recognized { markdown, is_partial })
            }
            Backend::Mistral => {
                let MistralReply { mut pages } = serde_json::from_slice(body)?;
                pages.sort_by_key(|page| page.index);
                let pages: Vec<_> = pages.into_iter().filter_map(|page| page.markdown).collect();
                Ok(Recognized { markdown: pages.join("\n\n"), is_partial: false })
            }
        }
    }
}

#[derive(Deserialize)]
struct DoclingReply {
    status: String,
    document: Option<DoclingDocument>,
    #[serde(default)]
    errors: Value,
}

#[derive(Deserialize)]
struct DoclingDocument {
    md_content: Option<String>,
}

#[derive(Deserialize)]
struct MistralReply {
    pages: Vec<MistralPage>,
}

#[derive(Deserialize)]
struct MistralPage {
    index: Option<u64>,
    markdown: Option<String>,
}
