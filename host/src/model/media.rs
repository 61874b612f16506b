//! Files in a prompt, and what stands in for those that a model cannot take.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helix_exchange::{File, Source};

/// Which files to send. A server that refuses them is asked again with fewer, or one picture
/// would break every later turn of its thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    Everything,
    NoLinks,
    Nothing,
}

pub enum Content<'a> {
    Base64(String),
    Link(&'a str),
}

impl Sending {
    pub fn allows(self, file: &File) -> bool {
        match &file.source {
            Source::Blob(blob) => self != Sending::Nothing && blob.bytes.is_some(),
            Source::Url(_) => self == Sending::Everything,
            Source::Handle(_) => false,
        }
    }

    pub fn content(self, file: &File) -> Option<Content<'_>> {
        match &file.source {
            _ if !self.allows(file) => None,
            Source::Blob(blob) => Some(Content::Base64(BASE64_STANDARD.encode(blob.bytes.as_ref()?))),
            Source::Url(url) => Some(Content::Link(url)),
            Source::Handle(_) => None,
        }
    }

    /// The next setting that sends fewer of these files, if any is being sent.
    pub fn fewer<'a>(self, files: impl Iterator<Item = &'a File>) -> Option<Sending> {
        let sent = files.filter(|file| self.allows(file));
        let has_link = sent.map(|file| matches!(file.source, Source::Url(_))).max()?;
        Some(if has_link { Sending::NoLinks } else { Sending::Nothing })
    }
}

/// The formats that both APIs take. A link may come with no type, or a vague one.
pub fn is_picture(file: &File) -> bool {
    matches!(file.media_type.as_str(), "image/jpeg" | "image/png" | "image/gif" | "image/webp")
        || (matches!(file.source, Source::Url(_)) && matches!(file.media_type.as_str(), "image" | "image/*"))
}

pub fn note(file: &File) -> String {
    let name = file.name.as_deref().unwrap_or("a file");
    format!("[The user attached {name} ({}), which you cannot open. Say so if it matters.]", file.media_type)
}
