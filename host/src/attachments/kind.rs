//! What a file is, from its label, its name and its first bytes. None of the three can be trusted
//! alone: Windows labels a CSV as Excel, and a JPEG is often saved as `.png`.

use helix_exchange::{File, Source};
use mime::Mime;

use super::text;

pub const PDF: &str = "application/pdf";

/// Text in any encoding, although not `text/*`.
const TEXT_SUBTYPES: &[&str] = &["json", "xml", "yaml", "csv"];

/// How the subtypes of office files start, old and macro-enabled ones included.
const OFFICE_SUBTYPES: &[&str] = &[
    "vnd.openxmlformats-officedocument.",
    "vnd.oasis.opendocument.",
    "vnd.ms-word",
    "vnd.ms-excel",
    "vnd.ms-powerpoint",
    "msword",
    "rtf",
];

/// What Windows calls a CSV.
const EXCEL: &str = "application/vnd.ms-excel";

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// An image or a sound, with the type to give the model.
    Media(String),
    Text,
    Pdf,
    Office,
    Other,
}

/// The client's label or, where that says little, the name's. None if neither says anything.
pub fn claimed_type(file: &File) -> Option<Mime> {
    let label = file.media_type.trim().to_ascii_lowercase().parse::<Mime>().ok();
    let label = label.filter(|label| label.subtype() != mime::OCTET_STREAM);
    let by_name = || {
        let url = match &file.source {
            Source::Url(url) => url.split(['?', '#']).next(),
            _ => None,
        };
        mime_guess::from_path(file.name.as_deref().or(url)?).first()
    };
    match label {
        Some(family) if family.subtype() == mime::STAR => {
            by_name().filter(|guess| guess.type_() == family.type_()).or(Some(family))
        }
        // Systems that go by content see an office file as the archive that it is.
        Some(archive) if archive.subtype() == "zip" => by_name().or(Some(archive)),
        Some(label) => Some(label),
        None => by_name(),
    }
}

pub fn is_media(claimed: &Mime) -> bool {
    matches!(claimed.type_(), mime::IMAGE | mime::AUDIO) && !is_text(claimed)
}

pub fn settle(claimed: Option<&Mime>, bytes: &[u8]) -> Kind {
    if let Some(media_type) = media_signature(bytes) {
        return Kind::Media(media_type.to_owned());
    }
    if bytes.starts_with(b"%PDF-") {
        return Kind::Pdf;
    }
    match claimed {
        Some(claimed) if is_text(claimed) => Kind::Text,
        Some(claimed) if is_media(claimed) => Kind::Media(claimed.essence_str().to_owned()),
        Some(claimed) if claimed.essence_str() == PDF => Kind::Pdf,
        Some(claimed) if claimed.essence_str() == EXCEL && text::is_text(bytes) => Kind::Text,
        Some(claimed) if OFFICE_SUBTYPES.iter().any(|start| claimed.subtype().as_str().starts_with(start)) => {
            Kind::Office
        }
        None if bytes.starts_with(b"PK\x03\x04") => Kind::Office,
        None if text::is_text(bytes) => Kind::Text,
        // Source code and the like come under countless labels: TypeScript's `.ts` passes for video.
        Some(_) if text::is_text(bytes) && str::from_utf8(bytes).is_ok() => Kind::Text,
        _ => Kind::Other,
    }
}

fn is_text(claimed: &Mime) -> bool {
    let named = |name: mime::Name<'_>| TEXT_SUBTYPES.contains(&name.as_str().trim_start_matches("x-"));
    claimed.type_() == mime::TEXT || named(claimed.subtype()) || claimed.suffix().is_some_and(named)
}

/// The formats that models take. Providers refuse a whole request over one mislabelled image.
fn media_signature(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => Some("audio/wav"),
        [b'I', b'D', b'3', 2..=4, ..] => Some("audio/mpeg"),
        _ => None,
    }
}
