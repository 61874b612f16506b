//! Bounds on the shape of other people's JSON, checked before any of it is built in memory.

/// Twice what a hand-made schema or surface needs, and half of where serde_json gives up, so that
/// a value can still be read back from inside a stored message or event.
const MAX_DEPTH: usize = 64;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooComplex {
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    Deep,
    #[error("it holds more than {0} values")]
    Wide(usize),
}

/// How many values the text holds, with an empty array or object as two. Whether it is JSON at
/// all is left to the parser.
pub fn count_json_values(text: &[u8], most: usize) -> Result<usize, TooComplex> {
    let (mut at, mut depth, mut values) = (0, 0_usize, 1);
    while let Some(byte) = text.get(at) {
        at += 1;
        match byte {
            b'"' => at = end_of_string(text, at),
            b'[' | b'{' if depth == MAX_DEPTH => return Err(TooComplex::Deep),
            b'[' | b'{' | b',' if values >= most => return Err(TooComplex::Wide(most)),
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
    }
    Ok(values)
}

fn end_of_string(text: &[u8], mut at: usize) -> usize {
    while let Some(skipped) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += skipped + 1;
        if text[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_strings_is_not_counted() {
        assert_eq!(count_json_values(br#"{"a[,":["\"[,\\",2]}"#, 4), Ok(4));
        assert_eq!(count_json_values(br#"["\"#, 4), Ok(2));
    }

    #[test]
    fn each_limit_is_exact() {
        let nested = |depth| format!("{}0{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(count_json_values(nested(64).as_bytes(), 100), Ok(65));
        assert_eq!(count_json_values(nested(65).as_bytes(), 100), Err(TooComplex::Deep));
        assert_eq!(count_json_values(b"[1,2,3]", 4), Ok(4));
        assert_eq!(count_json_values(b"[1,2,3,4]", 4), Err(TooComplex::Wide(4)));
    }
}
