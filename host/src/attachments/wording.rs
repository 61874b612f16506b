//! The words that a model reads around a file, or in place of it.

use helix_exchange::{File, Part};

use super::kind;
use super::reading::{Gap, Reading};

/// As long as file systems allow.
const MAX_NAME_CHARS: usize = 255;

/// Why OCR did not fill a gap.
#[derive(Clone, Copy)]
pub enum NoOcr {
    Off,
    Failed,
    FoundNothing,
}

/// Quoted, and on one line whatever the client sent.
pub fn file_name(name: Option<&str>) -> String {
    match name.map(str::trim).filter(|name| !name.is_empty()) {
        Some(name) => format!("\"{}\"", one_line(name)),
        None => "(unnamed)".to_owned(),
    }
}

fn one_line(text: &str) -> String {
    text.chars().take(MAX_NAME_CHARS).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

pub fn document(file: &File, reading: &Reading, no_ocr: Option<NoOcr>) -> Part {
    let name = file_name(file.name.as_deref());
    let cause = reading.gap.map(|gap| {
        let ocr = match no_ocr {
            None => "",
            Some(NoOcr::Off) => ", and OCR is turned off",
            Some(NoOcr::Failed) => ", and the OCR service failed",
            Some(NoOcr::FoundNothing) => ", and OCR found no text",
        };
        cause(file, gap) + ocr
    });
    if reading.text.trim().is_empty() {
        return Part::Text(match cause {
            Some(cause) => format!(
                "[The uploaded file {name} could not be read: {cause}. Tell the user so; do not guess at its content.]"
            ),
            None => format!("[The uploaded file {name} is empty: it holds no text.]"),
        });
    }
    let mut text = format!("[File {name}]\n{}\n", reading.text);
    if let Some(cause) = cause {
        text += &format!("[Text may be missing or wrong: {cause}.]\n");
    }
    text += if reading.is_cut { "[Truncated: only the first 100,000 characters are shown.]" } else { "[End of file]" };
    Part::Text(text)
}

fn cause(file: &File, gap: Gap) -> String {
    match gap {
        Gap::Scanned => "its pages are scanned images",
        Gap::Garbled => "its fonts give garbled text",
        Gap::Locked => "it is locked with a password",
        Gap::Broken => "it is damaged, or not in the format that it claims",
        Gap::TooComplex => "it is too large or complex for the memory and time limits",
        Gap::TimedOut => "the server was too busy to read it in time",
        Gap::PartlyRecognized => "OCR could not finish all of its pages",
        Gap::NotText => "it holds binary data, or UTF-16 with no byte order mark",
        Gap::Linked => "it was sent as a link, which this server does not fetch",
        Gap::Gone => "it is no longer stored, and has to be attached again",
        Gap::OverLimit => "the conversation has more attachments than one run takes",
        Gap::Unsupported => {
            let claimed = kind::claimed_type(file).unwrap_or(mime::APPLICATION_OCTET_STREAM);
            return format!("it is a binary file of an unsupported type ({})", one_line(claimed.essence_str()));
        }
    }
    .to_owned()
}

/// For a message of files alone, by the type that most of them have. `parts` are already resolved.
pub fn prompt(parts: &[Part]) -> &'static str {
    let count =
        |family| parts.iter().filter_map(Part::as_file).filter(|file| file.media_type.starts_with(family)).count();
    let (images, sounds) = (count("image/"), count("audio/"));
    let documents = parts.len() - images - sounds;
    match images.max(sounds).max(documents) {
        1 if images == 1 => "Analyze this image and describe what you see.",
        most if images == most => "Analyze these images and describe what you see.",
        most if sounds == most => "Transcribe this audio and summarize what you hear.",
        1 => "Analyze this document and summarize its content.",
        _ => "Analyze these documents and summarize their content.",
    }
}
