//! Files as protocols receive them.

use std::collections::HashMap;

use base64::Engine;
use base64::alphabet;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use helix_exchange::{Blob, Failure, File, Part, Source};

use super::wording::file_name;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Takes either base64 alphabet, with or without padding and line breaks, and also a whole `data:`
/// URL, which is what a browser's `FileReader` hands to an app.
pub fn file_from_base64(name: Option<String>, media_type: &str, data: &str) -> Result<File, Failure> {
    if data_url(data).is_some() {
        return file_from_url(name, Some(media_type), data);
    }
    let bytes = decode_base64(data.as_bytes()).ok_or_else(|| refusal(name.as_deref(), "is not valid base64"))?;
    Ok(file_of(name, media_type, bytes))
}

/// Decodes a `data:` URL. Any other is kept as it is, and never fetched.
pub fn file_from_url(name: Option<String>, media_type: Option<&str>, url: &str) -> Result<File, Failure> {
    let media_type = media_type.unwrap_or_default();
    let Some(rest) = data_url(url) else {
        return Ok(File { name, media_type: media_type.to_owned(), source: Source::Url(url.to_owned()) });
    };
    let (header, data) =
        rest.split_once(',').ok_or_else(|| refusal(name.as_deref(), "is a data: URL with no comma"))?;
    let data = std::borrow::Cow::from(percent_encoding::percent_decode_str(data));
    let (own_type, bytes) = match header.rsplit_once(';') {
        Some((own_type, mark)) if mark.trim().eq_ignore_ascii_case("base64") => {
            (own_type, decode_base64(&data).ok_or_else(|| refusal(name.as_deref(), "is not valid base64"))?)
        }
        _ => (header, data.into_owned()),
    };
    let vague = media_type.is_empty() || media_type.ends_with("/*");
    Ok(file_of(name, if vague && !own_type.is_empty() { own_type } else { media_type }, bytes))
}

/// Makes one file that was sent in two shapes count once. Equal files under two names both stay.
pub fn drop_repeated_files(parts: &mut Vec<Part>) {
    if parts.iter().filter_map(Part::as_file).nth(1).is_none() {
        return;
    }
    let mut first_with = HashMap::new();
    for part in std::mem::take(parts) {
        if let Part::File(file) = &part {
            let (Source::Blob(Blob { digest: content, .. }) | Source::Url(content) | Source::Handle(content)) =
                &file.source;
            let first = *first_with.entry(content.clone()).or_insert(parts.len());
            if let Some(Part::File(first)) = parts.get_mut(first)
                && (first.name.is_none() || file.name.is_none() || first.name == file.name)
            {
                first.name = first.name.take().or_else(|| file.name.clone());
                continue;
            }
        }
        parts.push(part);
    }
}

fn data_url(url: &str) -> Option<&str> {
    let (scheme, rest) = url.trim_start().split_at_checked("data:".len())?;
    scheme.eq_ignore_ascii_case("data:").then_some(rest)
}

fn decode_base64(data: &[u8]) -> Option<Vec<u8>> {
    let standard = |byte: &u8| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => (!byte.is_ascii_whitespace()).then_some(*byte),
    };
    BASE64.decode(data).or_else(|_| BASE64.decode(data.iter().filter_map(standard).collect::<Vec<_>>())).ok()
}

fn file_of(name: Option<String>, media_type: &str, bytes: Vec<u8>) -> File {
    File { name, media_type: media_type.to_owned(), source: Source::Blob(Blob::new(bytes.into())) }
}

fn refusal(name: Option<&str>, fault: &str) -> Failure {
    Failure::bad_request(format!("The attachment {} {fault}.", file_name(name)))
}
