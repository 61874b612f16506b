//! Text files, in whichever encoding they were saved.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;

use super::reading::{Gap, MAX_DOCUMENT_CHARS, Reading};

/// No encoding spends more than four bytes on a character, so this always reaches past the cut.
const MAX_DECODED_BYTES: usize = 4 * (MAX_DOCUMENT_CHARS + 4);

/// Enough to see past any format's header.
const SAMPLE_BYTES: usize = 4096;

/// A tenth of random bytes are control codes. A log with a stray one is still text.
const MAX_CONTROL_PERCENT: usize = 2;

pub fn read(claimed: Option<&Mime>, bytes: &[u8]) -> Reading {
    let head = &bytes[..bytes.len().min(MAX_DECODED_BYTES)];
    // Apps write `charset=utf-8` without looking, and the detector knows real UTF-8 anyway.
    let charset =
        claimed.and_then(|claimed| Encoding::for_label(claimed.get_param(mime::CHARSET)?.as_str().as_bytes()));
    let encoding = charset.filter(|charset| *charset != UTF_8).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(head, head.len() == bytes.len());
        detector.guess(None, Utf8Detection::Allow)
    });
    let (text, ..) = encoding.decode(head);
    if is_text(text.as_bytes()) { Reading::new(text.into_owned(), None) } else { Reading::nothing(Gap::NotText) }
}

pub fn is_text(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f)).count();
    Encoding::for_bom(bytes).is_some() || controls <= (sample.len() * MAX_CONTROL_PERCENT / 100).max(1)
}
