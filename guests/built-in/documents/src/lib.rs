//! Reads a PDF or office file. The host runs this on every such upload, since parsers of
//! strangers' bytes belong in a sandbox.
//!
//! The answer is the file's text and, unless that is all of it, a custom chunk named `verdict`.

mod office;
mod pdf;

use anydoc::Format;
use helix::{Exchange, Output};

/// The host's cut. Writing just past it tells the host that there was more.
const MAX_CHARS: usize = 100_000;

/// Why the text is not the whole of the file.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Scanned,
    Garbled,
    Locked,
    Broken,
    Unsupported,
    TooComplex,
}

#[helix::pipeline]
async fn documents(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let Some(file) = exchange.media().next() else {
        return Err(helix::Error::new("There is no file to read.").with_code("bad_request"));
    };
    let bytes = helix::files::read(file);
    let mut text = Text::default();
    let read = match Format::from_bytes(&bytes) {
        Some(Format::Pdf) => pdf::read(bytes, &mut text, out).await?,
        None if file.media_type == "application/pdf" => Err(Verdict::Broken),
        format => office::read(&bytes, format, !file.media_type.is_empty(), &mut text),
    };
    text.send(out).await?;
    match read {
        Ok(()) => Ok(()),
        Err(verdict) => out.custom("verdict", &verdict).await,
    }
}

/// The answer so far, which takes no more once it is past the cut.
#[derive(Default)]
struct Text {
    unsent: String,
    chars: usize,
}

impl Text {
    fn push(&mut self, piece: &str) {
        for letter in piece.chars().take(MAX_CHARS + 1 - self.chars) {
            self.unsent.push(letter);
            self.chars += 1;
        }
    }

    /// Puts `separator` first, except at the start.
    fn push_after(&mut self, separator: &str, piece: &str) {
        if self.chars > 0 {
            self.push(separator);
        }
        self.push(piece);
    }

    fn is_full(&self) -> bool {
        self.chars > MAX_CHARS
    }

    /// What the host has by now is kept even if a later page hits a limit.
    async fn send(&mut self, out: &Output) -> helix::Result<()> {
        if !self.unsent.is_empty() {
            out.text(std::mem::take(&mut self.unsent)).await?;
            out.flush().await;
        }
        Ok(())
    }
}
