//! Word, Excel and PowerPoint files, and their older and open relatives.

mod blocks;
mod margins;
mod workbook;

use anydoc::{ConvertError, Format};

use crate::{Text, Verdict};

/// The container of Office 97 files, and of newer ones that have a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// `is_labelled` is false for an archive that never claimed to be an office file.
pub fn read(bytes: &[u8], format: Option<Format>, is_labelled: bool, text: &mut Text) -> Result<(), Verdict> {
    let format = match format {
        Some(format) => format,
        // Which program made a locked file cannot be told, and the spreadsheet reader knows the lock.
        None if bytes.starts_with(COMPOUND_FILE) => Format::Excel,
        None if is_labelled => return Err(Verdict::Broken),
        None => return Err(Verdict::Unsupported),
    };
    if format == Format::Excel
        && let Some(mut workbook) = workbook::open(bytes)
    {
        return workbook::write(&mut workbook, text).map_err(|_| Verdict::Broken);
    }
    let document = anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => Verdict::Locked,
        ConvertError::ResourceLimit { .. } => Verdict::TooComplex,
        _ => Verdict::Broken,
    })?;
    blocks::write(&document, text);
    if format == Format::Docx {
        margins::write(bytes, text).map_err(|_| Verdict::Broken)?;
    }
    Ok(())
}
