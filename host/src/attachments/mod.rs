//! Makes whatever a person attaches into the right text or media for a model, or a note of why not.

mod cache;
mod kind;
mod ocr;
mod parser;
mod reading;
mod resolver;
mod text;
mod upload;
mod wording;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{Failure, File, Message, Part, Role, RunScope, Sink};
use tokio::sync::Semaphore;

use self::cache::Cache;
use self::ocr::Ocr;
pub use self::ocr::{HelixConfig, OcrConfig};
pub use self::parser::{PARSER_CPU, PARSER_DEADLINE, PARSER_MEMORY, Parser};
use self::resolver::Resolver;
pub use self::upload::{drop_repeated_files, file_from_base64, file_from_url};
use crate::settings::Mistake;

/// Parsers may hold 1 GiB between them, and it takes four slow files to make a fifth wait.
const MAX_PARSES_AT_ONCE: usize = 4;

/// The files that this run's caller has stored, for blobs that came without their bytes.
#[async_trait]
pub trait StoredFiles: Send + Sync {
    async fn bytes(&self, digest: &str) -> Result<Option<Bytes>, Failure>;

    /// Whether `bytes` would find the file.
    async fn holds(&self, digest: &str) -> Result<bool, Failure>;
}

pub struct Attachments {
    parser: Arc<dyn Parser>,
    parses: Semaphore,
    ocr: Option<Ocr>,
    cache: Cache,
}

impl Attachments {
    pub fn new(ocr: OcrConfig, parser: Arc<dyn Parser>) -> Result<Self, Mistake> {
        Ok(Attachments { parser, parses: Semaphore::new(MAX_PARSES_AT_ONCE), ocr: Ocr::new(ocr)?, cache: Cache::new() })
    }

    /// The messages as guests and models see them: documents as labelled text, images and audio
    /// with their bytes, and a prompt where there is no text. Slow work shows as steps on `out`.
    pub async fn resolve(
        &self,
        mut messages: Vec<Arc<Message>>,
        stored: &dyn StoredFiles,
        scope: &Arc<RunScope>,
        out: &mut dyn Sink,
    ) -> Result<Vec<Arc<Message>>, Failure> {
        let mut resolver = Resolver::new(self, stored, scope, out);
        let last_prompt = messages.iter().rposition(|message| message.role == Role::User);
        // Newest first, so that a long conversation loses its oldest files to the limits.
        for (index, message) in messages.iter_mut().enumerate().rev() {
            let rewritten = message.screening.rewrites.iter().flat_map(|rewrite| &rewrite.parts);
            if message.parts.iter().chain(rewritten).any(|part| part.as_file().is_some()) {
                let is_new = last_prompt.is_none_or(|last| index >= last);
                // Boxed, so that runs without files do not carry this large future.
                Box::pin(resolve_message(Arc::make_mut(message), &mut resolver, is_new)).await?;
            }
        }
        Ok(messages)
    }
}

async fn resolve_message(message: &mut Message, resolver: &mut Resolver<'_>, is_new: bool) -> Result<(), Failure> {
    let needs_prompt =
        message.role == Role::User && message.files().next().is_some() && message.text().trim().is_empty();
    if needs_prompt {
        message.parts.retain(|part| part.as_file().is_some());
    }
    // A step often passes on the image that it was given, which must not count against the limits twice.
    let mut media: Vec<File> = Vec::new();
    for part in &mut message.parts {
        if let Part::File(file) = part {
            *part = resolver.resolve(file, is_new).await?;
            media.extend(part.as_file().cloned());
        }
    }
    for part in message.screening.rewrites.iter_mut().flat_map(|rewrite| &mut rewrite.parts) {
        if let Part::File(file) = part {
            *part = match media.iter().find(|known| known.source == file.source) {
                Some(known) => Part::File(File { name: file.name.take(), ..known.clone() }),
                None => resolver.resolve(file, is_new).await?,
            };
        }
    }
    if needs_prompt {
        message.parts.insert(0, Part::Text(wording::prompt(&message.parts).to_owned()));
    }
    Ok(())
}
