//! Turns one run's files into text or media, one file at a time.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use helix_exchange::{Blob, Chunk, Failure, File, Part, RunScope, Sink, Source};
use tokio::time::Instant;

use super::cache::{Key, Stage};
use super::kind::{self, Kind};
use super::reading::{Gap, Reading};
use super::wording::{self, NoOcr};
use super::{Attachments, StoredFiles, parser, text};

/// Providers take no more images than this in one request, and as many documents fill any context.
const MAX_FILES: usize = 100;

/// In base64 this is just under the 32 MB that providers take in one request.
const MAX_MEDIA_BYTES: usize = 20 << 20;

/// OCR that fails after this long is not tried again on each later turn, which it would hold up.
const OCR_STALL: Duration = Duration::from_secs(10);

pub struct Resolver<'a> {
    attachments: &'a Attachments,
    stored: &'a dyn StoredFiles,
    scope: &'a Arc<RunScope>,
    out: &'a mut dyn Sink,
    files_left: usize,
    media_bytes_left: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(
        attachments: &'a Attachments,
        stored: &'a dyn StoredFiles,
        scope: &'a Arc<RunScope>,
        out: &'a mut dyn Sink,
    ) -> Self {
        Resolver { attachments, stored, scope, out, files_left: MAX_FILES, media_bytes_left: MAX_MEDIA_BYTES }
    }

    /// `is_new` is false for a file from an earlier turn.
    pub async fn resolve(&mut self, file: &File, is_new: bool) -> Result<Part, Failure> {
        let Some(files_left) = self.files_left.checked_sub(1) else { return Ok(note(file, Gap::OverLimit)) };
        self.files_left = files_left;
        let Source::Blob(blob) = &file.source else { return Ok(reference(file)) };
        let claimed = kind::claimed_type(file);
        let key = Key { digest: blob.digest.clone(), stage: Stage::Extracted(claimed.clone()) };
        let cache = &self.attachments.cache;
        let reading = match cache.get(&key) {
            // Naming a digest is no proof of having had the file.
            Some(_) if blob.bytes.is_none() && !self.stored.holds(&blob.digest).await? => {
                return Ok(note(file, Gap::Gone));
            }
            Some(reading) => reading,
            None => {
                let Some(bytes) = self.bytes(blob).await? else { return Ok(note(file, Gap::Gone)) };
                let whole = |media_type| File {
                    name: file.name.clone(),
                    media_type,
                    source: Source::Blob(Blob { bytes: Some(bytes.clone()), ..blob.clone() }),
                };
                match kind::settle(claimed.as_ref(), &bytes) {
                    _ if bytes.is_empty() => Arc::default(),
                    Kind::Media(_) if bytes.len() > self.media_bytes_left => return Ok(note(file, Gap::OverLimit)),
                    Kind::Media(media_type) => {
                        self.media_bytes_left -= bytes.len();
                        return Ok(Part::File(whole(media_type)));
                    }
                    Kind::Text => cache.get_or_read(&key, async { Ok(text::read(claimed.as_ref(), &bytes)) }).await?,
                    Kind::Other => cache.get_or_read(&key, async { Ok(Reading::nothing(Gap::Unsupported)) }).await?,
                    Kind::Pdf => self.parse(&key, whole(kind::PDF.to_owned())).await?,
                    Kind::Office => {
                        self.parse(&key, whole(claimed.map(|it| it.to_string()).unwrap_or_default())).await?
                    }
                }
            }
        };
        if !reading.wants_ocr {
            return Ok(wording::document(file, &reading, None));
        }
        Ok(match self.recognize(file, blob, is_new).await? {
            // OCR that stopped part of the way may have less than the file's own text.
            Ok(part) if part.gap.is_some() && part.text.len() < reading.text.len() => {
                wording::document(file, &reading, Some(NoOcr::Failed))
            }
            Ok(recognized) => wording::document(file, &recognized, None),
            Err(no_ocr) => wording::document(file, &reading, Some(no_ocr)),
        })
    }

    async fn bytes(&mut self, blob: &Blob) -> Result<Option<Bytes>, Failure> {
        match &blob.bytes {
            Some(bytes) => Ok(Some(bytes.clone())),
            None => self.stored.bytes(&blob.digest).await,
        }
    }

    async fn parse(&mut self, key: &Key, file: File) -> Result<Arc<Reading>, Failure> {
        let (attachments, scope) = (self.attachments, self.scope);
        let step = format!("Reading {}", wording::file_name(file.name.as_deref()));
        let read = attachments.cache.get_or_read(key, async {
            let _turn = attachments.parses.acquire().await.map_err(|_| Failure::internal())?;
            let is_pdf = file.media_type == kind::PDF;
            let reading = parser::parse(&*attachments.parser, file, scope).await?;
            Ok(if is_pdf { reading.of_pdf() } else { reading })
        });
        self.as_step(step, read).await?
    }

    async fn recognize(
        &mut self,
        file: &File,
        blob: &Blob,
        is_new: bool,
    ) -> Result<Result<Arc<Reading>, NoOcr>, Failure> {
        let Attachments { ocr: Some(ocr), cache, .. } = self.attachments else { return Ok(Err(NoOcr::Off)) };
        let key = |stage| Key { digest: blob.digest.clone(), stage };
        let recognized = match cache.get(&key(Stage::Recognized)) {
            Some(recognized) => recognized,
            None if !is_new && cache.get(&key(Stage::Stalled)).is_some() => return Ok(Err(NoOcr::Failed)),
            None => {
                let Some(pdf) = self.bytes(blob).await? else { return Ok(Err(NoOcr::Failed)) };
                let step = format!("Running OCR on {}", wording::file_name(file.name.as_deref()));
                let start = Instant::now();
                match self.as_step(step, cache.get_or_read(&key(Stage::Recognized), ocr.read(&pdf))).await? {
                    Ok(recognized) => recognized,
                    Err(error) => {
                        tracing::warn!(
                            run = %self.scope.run_id,
                            "{}; check the service, or set `helix.ocr.backend: none`",
                            ocr.describe(&error)
                        );
                        if start.elapsed() > OCR_STALL {
                            cache.mark(key(Stage::Stalled));
                        }
                        return Ok(Err(NoOcr::Failed));
                    }
                }
            }
        };
        Ok(if recognized.text.is_empty() { Err(NoOcr::FoundNothing) } else { Ok(recognized) })
    }

    async fn as_step<T>(&mut self, name: String, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.out.send(Chunk::StepStarted(name.clone())).await?;
        let result = work.await;
        self.out.send(Chunk::StepFinished(name)).await?;
        Ok(result)
    }
}

/// An image or sound that is somewhere else is left for the provider to get.
fn reference(file: &File) -> Part {
    let is_reachable = match &file.source {
        Source::Url(url) => url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
        _ => true,
    };
    match kind::claimed_type(file).filter(|claimed| is_reachable && kind::is_media(claimed)) {
        Some(claimed) => Part::File(File { media_type: claimed.essence_str().to_owned(), ..file.clone() }),
        None => note(file, Gap::Linked),
    }
}

fn note(file: &File, gap: Gap) -> Part {
    wording::document(file, &Reading::nothing(gap), None)
}
