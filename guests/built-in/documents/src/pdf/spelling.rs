//! From the shapes that a PDF draws to the characters that a person would type.

use hayro_syntax::object;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// One glyph's text in the order seen, with ligatures and Arabic forms as plain letters.
pub fn of_glyph(text: &str) -> String {
    let mut plain = String::new();
    for letter in text.chars() {
        match letter {
            _ if letter.is_whitespace() => plain.push(' '),
            // Word's bullets, which keep their codes in the Symbol and Wingdings fonts.
            '\u{f0b7}' | '\u{f0a7}' => plain.push('•'),
            '\u{ad}' => plain.push('-'),
            // Fonts share glyphs between ideographs and the radicals that look like them.
            '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}' => plain.extend(letter.nfkc()),
            _ if letter.is_control() || is_private(letter) || letter == char::REPLACEMENT_CHARACTER => {}
            _ => plain.push(letter),
        }
    }
    if reads_leftwards(&plain) { plain.chars().rev().collect() } else { plain }
}

pub fn is_private(letter: char) -> bool {
    matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// A string outside a page's content, such as a form field's value.
pub fn of_string(text: &object::String<'_>) -> String {
    match encoding_rs::Encoding::for_bom(text.as_bytes()) {
        Some((encoding, _)) => encoding.decode(text.as_bytes()).0.into_owned(),
        None => encoding_rs::mem::decode_latin1(text.as_bytes()).into_owned(),
    }
}

/// The combining form of an accent that TeX draws as a glyph of its own.
pub fn as_accent(text: &str) -> Option<char> {
    match text {
        "`" => Some('\u{300}'),
        "ˆ" => Some('\u{302}'),
        "ˇ" => Some('\u{30c}'),
        "´" | "¨" | "¯" | "¸" | "˘" | "˙" | "˚" | "˛" | "˜" | "˝" => text.nfkd().last(),
        _ => None,
    }
}

pub fn accented(letter: &str, accent: char) -> String {
    letter.replace('ı', "i").chars().chain([accent]).nfc().collect()
}

pub fn raised(digit: &str) -> Option<&'static str> {
    ["⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"].get(digit.parse::<usize>().ok()?).copied()
}

pub fn reads_leftwards(text: &str) -> bool {
    let count = |classes: &[BidiClass]| text.chars().filter(|letter| classes.contains(&bidi_class(*letter))).count();
    may_read_leftwards(text) && count(&[BidiClass::R, BidiClass::AL]) > count(&[BidiClass::L])
}

/// From the order seen to the order read. For ordinary text, Unicode's reordering undoes itself.
pub fn of_line(line: String) -> String {
    if !may_read_leftwards(&line) {
        return line;
    }
    let direction = if reads_leftwards(&line) { Level::rtl() } else { Level::ltr() };
    ParagraphBidiInfo::new(&line, Some(direction)).reorder_line(0..line.len()).into_owned()
}

/// The blocks that Unicode keeps for right-to-left scripts: far cheaper than looking up each letter.
fn may_read_leftwards(text: &str) -> bool {
    text.contains(
        |letter| matches!(letter, '\u{590}'..='\u{8ff}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}'),
    )
}
