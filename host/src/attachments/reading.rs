//! What came of reading a file.

use serde::Deserialize;

/// Counted in characters, not bytes, so that a document in Japanese keeps as much as one in English.
pub const MAX_DOCUMENT_CHARS: usize = 100_000;

/// A PDF with less text than this is probably a picture of a page.
const MIN_PDF_CHARS: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub text: String,
    pub is_cut: bool,
    pub gap: Option<Gap>,
    /// OCR might find what the text lacks.
    pub wants_ocr: bool,
}

/// Why some or all of a file's content is missing. The parser's verdict is one of these.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    Scanned,
    Garbled,
    Locked,
    Broken,
    Unsupported,
    TooComplex,
    TimedOut,
    PartlyRecognized,
    NotText,
    Linked,
    Gone,
    OverLimit,
}

impl Reading {
    pub fn new(mut text: String, gap: Option<Gap>) -> Self {
        let cut = text.char_indices().nth(MAX_DOCUMENT_CHARS).map(|(offset, _)| offset);
        text.truncate(cut.unwrap_or(text.len()));
        text.shrink_to_fit();
        Reading { text, is_cut: cut.is_some(), gap, wants_ocr: false }
    }

    pub fn nothing(gap: Gap) -> Self {
        Reading::new(String::new(), Some(gap))
    }

    /// Decides on OCR. A bomb is not handed on to the OCR server, and a locked file would be no use to it.
    pub fn of_pdf(self) -> Self {
        let wants_ocr = match self.gap {
            Some(Gap::Scanned | Gap::Garbled) => true,
            None | Some(Gap::Broken) => self.text.trim().chars().nth(MIN_PDF_CHARS - 1).is_none(),
            Some(_) => false,
        };
        Reading { wants_ocr, ..self }
    }
}
