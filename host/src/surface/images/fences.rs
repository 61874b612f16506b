//! Follows fenced code blocks, a character at a time.

/// Where a character stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Prose,
    /// The end of a blank line, or of a fence's first or last line. No code span reaches past it.
    Break,
    /// Within a fenced block.
    Code,
    Unsure,
}

#[derive(Default)]
pub struct Fences {
    open: Option<Fence>,
    /// Set for good once fences could pair up in two ways, as in a quote or after a stray indent.
    lost: bool,
    line: Line,
    after_text: bool,
}

#[derive(Clone, Copy)]
struct Fence {
    mark: char,
    length: usize,
    indent: usize,
    /// False where the opening line could also continue a paragraph.
    is_certain: bool,
}

/// What the line so far has looked like.
#[derive(Default)]
struct Line {
    stage: Stage,
    indent: usize,
    /// Whether list or quote markers came before the marks.
    is_nested: bool,
    mark: char,
    marks: usize,
    has_info: bool,
    has_backtick: bool,
    has_pipe: bool,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Indent,
    Markers,
    Marks,
    Rest,
}

impl Fences {
    pub fn take(&mut self, character: char, previous: char) -> Place {
        let mut is_break = false;
        match character {
            '\n' if previous == '\r' => {}
            '\n' | '\r' => is_break = self.end_line(),
            _ => self.line.take(character),
        }
        let has_left_list = |fence: Fence| self.line.stage != Stage::Indent && self.line.indent < fence.indent;
        self.lost |= self.open.is_some_and(has_left_list);
        match self.open {
            _ if self.lost => Place::Unsure,
            Some(fence) if fence.is_certain => Place::Code,
            Some(_) => Place::Unsure,
            None if is_break => Place::Break,
            None if self.line.marks >= 3 => Place::Unsure,
            None => Place::Prose,
        }
    }

    /// Whether the line was blank, or closed a block that was certainly one.
    fn end_line(&mut self) -> bool {
        let line = std::mem::take(&mut self.line);
        let is_blank = line.stage == Stage::Indent;
        let after_text = std::mem::replace(&mut self.after_text, !is_blank);
        match self.open {
            None if line.marks >= 3 && !(line.mark == '`' && line.has_backtick) => {
                // With a `|`, the line could be a table's head.
                self.lost |= line.is_nested || line.has_pipe;
                let is_certain = line.indent < 4 || !after_text;
                self.open = Some(Fence { mark: line.mark, length: line.marks, indent: line.indent, is_certain });
            }
            Some(fence)
                if line.mark == fence.mark && line.marks >= fence.length && !line.has_info && !line.is_nested =>
            {
                if line.indent == fence.indent || line.indent < 4 {
                    self.open = None;
                    return fence.is_certain;
                }
                self.lost |= fence.indent > 0;
            }
            _ => {}
        }
        is_blank
    }

    pub fn opener(&self) -> Option<(char, usize)> {
        self.open.filter(|_| !self.lost).map(|fence| (fence.mark, fence.length))
    }
}

impl Line {
    fn take(&mut self, character: char) {
        match (&self.stage, character) {
            (Stage::Indent, ' ') => self.indent += 1,
            (Stage::Indent, '\t') => self.indent += 4 - self.indent % 4,
            (Stage::Indent | Stage::Markers, '`' | '~') => {
                (self.stage, self.mark, self.marks) = (Stage::Marks, character, 1)
            }
            (Stage::Indent | Stage::Markers, '>' | '-' | '+' | '*' | '0'..='9' | '.' | ')' | ' ' | '\t') => {
                (self.stage, self.is_nested) = (Stage::Markers, true);
            }
            (Stage::Marks, _) if character == self.mark => self.marks += 1,
            _ => {
                self.stage = Stage::Rest;
                self.has_info |= !matches!(character, ' ' | '\t');
                self.has_backtick |= character == '`';
                self.has_pipe |= character == '|';
            }
        }
    }
}
