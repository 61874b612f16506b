//! Reading a YAML file.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_saphyr::Error;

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
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        coerce_quoted_scalars: true,
        leading_zero_numbers_as_strings: true,
    };
    let config: Option<T> = serde_saphyr::from_reader_with_options(file, options).map_err(|error| {
        let line = error.location().map_or(0, |location| location.line());
        let hint = if has_no_break_space(path, line) { "; retype the no-break space on this line" } else { "" };
        Mistake { line, message: explain(&error) + hint }
    })?;
    Ok(config.unwrap_or_default())
}

/// The likeliest mistakes in an author's words, and the rest in the parser's.
fn explain(error: &Error) -> String {
    match error {
        Error::IOError { cause } => format!("cannot be read: {cause}"),
        Error::Unexpected { expected: "mapping start", .. } => {
            "this takes keys with values, as in `model: { provider: openai, model: gpt-4o }`, \
             `trigger: { uri: direct://ask }` or `- target: agent://helper`"
                .into()
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            "this takes a list, with `-` before each item or with the items inside `[ ]`".into()
        }
        Error::InvalidScalar { ty, .. } if ty.starts_with(['u', 'f']) => {
            let number = if ty.starts_with('u') { "a whole number of 0 or more" } else { "a number" };
            format!("this takes {number}, with no unit, leading zero or `${{NAME}}`")
        }
        // The value has become part of the name, and may be a key.
        Error::SerdeUnknownField { field, .. } if let Some((name, _)) = field.split_once(':') => {
            format!("put a space after `{name}:`")
        }
        _ => {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).into()
        }
    }
}

/// Text copied from a web page has them. They look like spaces, but YAML does not take them for any.
fn has_no_break_space(path: &Path, line: u64) -> bool {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().nth(line.saturating_sub(1) as usize).is_some_and(|line| line.contains('\u{a0}'))
}
