//! Keeps data from being read as Markdown.

/// Escapes what could be markup, and no more: a renderer without Markdown shows each backslash.
pub fn escape_markdown(text: &str) -> String {
    let paired = ['*', '_', '`', '~'].map(|mark| (mark, text.matches(mark).nth(1).is_some()));
    let has_link = text.contains("](") || text.contains("]:");
    let has_tag = text.contains('>');
    let has_entity = text.contains(';');
    let has_lines = text.contains(['\n', '\r']);

    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        let marker = block_marker(line);
        let mut previous = ' ';
        for (at, character) in line.char_indices() {
            let next = line[at + character.len_utf8()..].chars().next().unwrap_or(' ');
            let is_markup = match character {
                '_' if previous.is_alphanumeric() && next.is_alphanumeric() => false,
                '\\' => next.is_ascii_punctuation() || matches!(next, '\n' | '\r'),
                '[' => has_link,
                '<' => has_tag && !next.is_whitespace(),
                '&' => has_entity && !next.is_whitespace(),
                '|' => has_lines,
                _ => paired.contains(&(character, true)),
            };
            if is_markup || marker == Some(at) {
                escaped.push('\\');
            }
            escaped.push(character);
            previous = character;
        }
    }
    escaped
}

/// Where the character is that would make this line a heading, quote, list item or rule.
fn block_marker(line: &str) -> Option<usize> {
    let content = line.trim_start();
    let start = line.len() - content.len();
    let word = content.split_whitespace().next()?;
    let is_rule = content.chars().all(|character| matches!(character, '-' | '=') || character.is_whitespace());
    if is_rule || word.starts_with('>') || matches!(word, "-" | "+" | "*") || word.chars().all(|mark| mark == '#') {
        return Some(start);
    }
    let number = word.strip_suffix(['.', ')'])?;
    (!number.is_empty() && number.bytes().all(|digit| digit.is_ascii_digit())).then_some(start + number.len())
}
