//! Follows the code spans of one paragraph, a character at a time.

#[derive(Default)]
pub struct Spans {
    /// The number of backticks that opened the span.
    open: Option<usize>,
    /// Backticks just read, whose run may go on.
    run: usize,
    /// Set once backticks could pair up in two ways: a link, an escape or a table cell may take one.
    lost: bool,
    brackets: usize,
    in_link_target: bool,
    /// Whether the word so far could be an address, which takes in a backtick that follows it.
    in_address: bool,
}

impl Spans {
    /// Whether the text is in a span that is code, provided that it closes.
    pub fn is_open(&self) -> bool {
        self.open.is_some() && !self.lost
    }

    /// True if the backticks just before `character` closed such a span.
    pub fn take(&mut self, character: char, previous: char) -> bool {
        if character == '`' {
            let is_doubtful = previous == '\\' || self.brackets > 0 || self.in_link_target || self.in_address;
            self.lost |= self.open.is_none() && is_doubtful;
            self.run += 1;
            return false;
        }
        let run = std::mem::take(&mut self.run);
        let closed = self.open == Some(run);
        if closed || self.open.is_none() && run > 0 {
            self.open = (!closed).then_some(run);
        }
        let is_trusted = !self.lost;
        match self.open {
            Some(_) => self.lost |= matches!(character, '\n' | '\r' | '|'),
            None => self.take_prose(character, previous),
        }
        closed && is_trusted
    }

    fn take_prose(&mut self, character: char, previous: char) {
        if self.in_link_target {
            self.in_link_target = character != ')';
            self.lost |= character.is_whitespace() || matches!(character, '(' | '<' | '\\');
        }
        match character {
            '[' => self.brackets += 1,
            ']' if previous != '\\' => self.brackets = self.brackets.saturating_sub(1),
            '(' if previous == ']' => self.in_link_target = true,
            // A reference's definition, whose title may hold anything.
            ':' if previous == ']' => self.lost = true,
            '<' | '/' => self.in_address |= character == '<' || previous == ':',
            ' ' | '\n' | '\r' => self.in_address = false,
            _ => {}
        }
    }
}
