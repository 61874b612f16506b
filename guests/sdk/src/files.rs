//! The bytes behind a [`Media`].

use crate::{Media, host};

/// The whole file.
pub fn read(media: &Media) -> Vec<u8> {
    read_range(media, 0, media.size)
}

/// Up to `length` bytes from `offset`.
pub fn read_range(media: &Media, offset: u32, length: u32) -> Vec<u8> {
    host::files::read(media.id, offset, length)
}

/// Makes a file of up to 1 MiB, to show a model or hand to the next step.
pub fn create(media_type: &str, bytes: &[u8], name: Option<&str>) -> Media {
    host::files::create(media_type, name, bytes)
}
