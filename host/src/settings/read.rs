//! Reading a YAML file.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::Mistake;

/// A thousand workflows take a tenth of this.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// An empty file gives the default.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Mistake> {
    let unreadable = |error| Mistake { line: 0, message: format!("cannot be read: {error}") };
    let file = std::fs::File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(Mistake { line: 0, message: format!("is larger than {} MiB", MAX_FILE_BYTES >> 20) });
    }
    // No snippet, since the lines around a mistake may hold a key.
    let options = serde_saphyr::options! { with_snippet: false, strict_booleans: true, coerce_quoted_scalars: true };
    let config: Option<T> = serde_saphyr::from_reader_with_options(file, options).map_err(|error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let line = error.location().map_or(0, |location| location.line());
        let hint = if has_no_break_space(path, line) { "; retype the no-break space on this line" } else { "" };
        Mistake { line, message: format!("{message}{hint}") }
    })?;
    Ok(config.unwrap_or_default())
}

/// Text copied from a web page has them. They look like spaces, but YAML does not take them for any.
fn has_no_break_space(path: &Path, line: u64) -> bool {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().nth(line.saturating_sub(1) as usize).is_some_and(|line| line.contains('\u{a0}'))
}
