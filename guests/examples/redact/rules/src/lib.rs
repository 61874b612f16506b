//! Replaces e-mail addresses with `[email]` and card numbers with `[card]`, in a whole text or in a stream.

use std::ops::{Range, RangeInclusive};

/// The lengths that card networks issue.
const CARD_DIGITS: RangeInclusive<usize> = 13..=19;

/// Redacts a whole text.
pub fn redact(text: &str) -> String {
    let text = replace(text, emails(text), "[email]");
    replace(&text, cards(&text), "[card]")
}

/// Redacts text that arrives in pieces, with the same result wherever it was cut.
#[derive(Default)]
pub struct Redactor {
    held: String,
}

impl Redactor {
    /// Gives what is safe to show, and holds back a tail that may yet become an address or a number.
    pub fn push(&mut self, piece: &str) -> String {
        let mut after_digit = self.held.ends_with(|last: char| last.is_ascii_digit());
        let mut safe = 0;
        for (at, character) in piece.char_indices() {
            let may_continue = in_address(character) || character == '@' || after_digit && parts_digits(character);
            if !may_continue {
                safe = self.held.len() + at + character.len_utf8();
            }
            after_digit = character.is_ascii_digit();
        }
        self.held.push_str(piece);
        redact(self.held.drain(..safe).as_str())
    }

    /// Gives the rest.
    pub fn finish(self) -> String {
        redact(&self.held)
    }
}

/// Letters count as far as Cyrillic. Some later scripts have no spaces, so a sentence would pass for a name.
fn in_address(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{530}' || "._%+-'".contains(character)
}

fn parts_digits(character: char) -> bool {
    matches!(character, ' ' | '-' | '.' | '\u{a0}' | '\u{202f}' | '\u{2010}'..='\u{2013}')
}

fn emails(text: &str) -> Vec<Range<usize>> {
    let address = |(at, _): (usize, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let name = before[before.trim_end_matches(in_address).len()..].trim_start_matches(['.', '\'']);
        let domain = after.split(|character| !in_address(character) || character == '\'').next()?;
        let domain = domain.trim_end_matches(|character: char| !character.is_alphabetic());
        (!name.is_empty() && domain.contains('.')).then(|| at - name.len()..at + 1 + domain.len())
    };
    text.match_indices('@').filter_map(address).collect()
}

/// Tries every run of neighbouring groups of digits, since a date or a security code often stands beside the number.
fn cards(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let is_digit = |character: char| character.is_ascii_digit();
    let starts = text.match_indices(is_digit).map(|(at, _)| at).filter(|&at| !text[..at].ends_with(is_digit));
    for start in starts {
        let mut digits = Vec::new();
        for (offset, character) in text[start..].char_indices() {
            let end = start + offset + character.len_utf8();
            let digit_follows = text[end..].starts_with(is_digit);
            match character.to_digit(10) {
                Some(digit) if digits.len() < *CARD_DIGITS.end() => digits.push(digit),
                None if parts_digits(character) && digit_follows => continue,
                _ => break,
            }
            if !digit_follows && CARD_DIGITS.contains(&digits.len()) && passes_luhn(&digits) {
                found.push(start..end);
            }
        }
    }
    found
}

fn passes_luhn(digits: &[u32]) -> bool {
    let weigh = |(place, &digit): (usize, &u32)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// `ranges` are in the order of their starts. Those that overlap get one label.
fn replace(text: &str, ranges: Vec<Range<usize>>, label: &str) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= copied {
            result.extend([&text[copied..range.start], label]);
        }
        copied = copied.max(range.end);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: &[(&str, &str)] = &[
        ("Write to ann.o'neil+x@mail.example.co.uk.", "Write to [email]."),
        ("<josé@exämple.de>, 'bo@example.com'", "<[email]>, '[email]'"),
        ("请联系bo@example.com谢谢", "请联系[email]谢谢"),
        ("4111111111111111 or 4111-1111-1111-1111.", "[card] or [card]."),
        ("Amex 3782\u{a0}822463\u{a0}10005", "Amex [card]"),
        ("No. 7 4111 1111 1111 1111 12/29", "No. 7 [card] 12/29"),
        ("Order 4111 1111 1111 1112, @ann, react@18.2.0", "Order 4111 1111 1111 1112, @ann, react@18.2.0"),
    ];

    #[test]
    fn hides_addresses_and_numbers_and_nothing_else() {
        for (text, expected) in CASES {
            assert_eq!(redact(text), *expected);
        }
    }

    #[test]
    fn a_stream_gives_the_same_result_in_pieces_of_any_size() {
        for (text, expected) in CASES {
            let characters: Vec<char> = text.chars().collect();
            for size in 1..=characters.len() {
                let mut redactor = Redactor::default();
                let shown: String =
                    characters.chunks(size).map(|piece| redactor.push(&String::from_iter(piece))).collect();
                assert_eq!(shown + &redactor.finish(), *expected, "in pieces of {size}");
            }
        }
    }
}
