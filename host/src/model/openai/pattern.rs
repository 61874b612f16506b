//! Most events differ from the one before only in their text, which is then all that is parsed.

use serde_json::value::RawValue;

/// An event's JSON with its text cut out.
#[derive(Default)]
pub struct Pattern {
    /// Empty while there is no pattern.
    json: String,
    text_at: usize,
}

impl Pattern {
    /// `text` must have been borrowed from `event`.
    pub fn learn(&mut self, event: &str, text: &RawValue) {
        self.text_at = text.get().as_ptr().addr() - event.as_ptr().addr();
        self.json.clear();
        self.json.extend([&event[..self.text_at], without_padding(&event[self.text_at + text.get().len()..])]);
    }

    pub fn forget(&mut self) {
        self.json.clear();
    }

    /// None unless the event is the pattern with one string in its gap.
    pub fn text_of(&self, event: &str) -> Option<String> {
        let (before, after) = self.json.split_at_checked(self.text_at).filter(|_| !self.json.is_empty())?;
        serde_json::from_str(without_padding(event).strip_prefix(before)?.strip_suffix(after)?).ok()
    }
}

/// OpenAI ends each event with random letters, which hide the length of its text.
fn without_padding(json: &str) -> &str {
    let open = json.strip_suffix("\"}").map(|json| json.trim_end_matches(|it: char| it.is_ascii_alphanumeric()));
    open.filter(|open| open.ends_with(r#","obfuscation":""#)).unwrap_or(json)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn pattern_of(event: &str) -> Pattern {
        let mut pattern = Pattern::default();
        pattern.learn(event, serde_json::from_str::<HashMap<&str, &RawValue>>(event).unwrap()["text"]);
        pattern
    }

    #[test]
    fn only_the_text_and_the_padding_may_differ() {
        let pattern = pattern_of(r#"{"id":"a","text":"a","end":null,"obfuscation":"Xy3"}"#);
        for (event, text) in [
            (r#"{"id":"a","text":"é\"\n","end":null,"obfuscation":""}"#, Some("é\"\n")),
            (r#"{"id":"b","text":"b","end":null,"obfuscation":"Xy3"}"#, None),
            (r#"{"id":"a","text":"b","end":"stop","obfuscation":"Xy3"}"#, None),
            (r#"{"id":"a","text":"b","refusal":"c","end":null,"obfuscation":"Xy3"}"#, None),
            (r#"{"id":"a","text":null,"end":null,"obfuscation":"Xy3"}"#, None),
        ] {
            assert_eq!(pattern.text_of(event).as_deref(), text, "{event}");
        }
        assert_eq!(pattern_of(r#"{"text":"a","end":"x"}"#).text_of(r#"{"text":"a","end":"y"}"#), None);
        assert_eq!(Pattern::default().text_of(r#""a""#), None);
    }
}
