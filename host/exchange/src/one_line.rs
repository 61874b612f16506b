//! Other people's text in the log.

use std::fmt::{Display, Formatter, Result, Write};

/// Shows text with its control characters escaped, so that it cannot forge a log line or drive a terminal.
pub struct OneLine<'a>(pub &'a str);

impl Display for OneLine<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        self.0.chars().try_for_each(|character| match character {
            '\u{2028}' | '\u{2029}' => character.escape_unicode().fmt(formatter),
            _ if character.is_control() => character.escape_default().fmt(formatter),
            _ => formatter.write_char(character),
        })
    }
}
