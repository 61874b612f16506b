//! Keeps Markdown images from loading. A renderer fetches them with no click, so injected text
//! could carry a conversation out in an image's URL.
//!
//! An invisible character goes between `!` and `[`, except in code. Text counts as code only where
//! every reading of the Markdown agrees: in doubt, it is guarded.

mod fences;
mod spans;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use helix_a2ui::Surface;
use serde_json::Value;

use super::tree::instances;
use fences::{Fences, Place};
use spans::Spans;

const ZERO_WIDTH_SPACE: &str = "\u{200b}";

/// How long text waits for a code span to close. Real spans are far shorter.
const MAX_HELD_BYTES: usize = 512;

/// Guards one Markdown document as it streams. Every prefix of its output is safe to show.
#[derive(Default)]
pub struct ImageGuard {
    fences: Fences,
    spans: Spans,
    previous: char,
    /// From a `[` after a `!` within a span that is still open: it is code only if the span closes.
    held: String,
}

impl ImageGuard {
    /// Appends to `out` as much as can be shown yet.
    pub fn push(&mut self, text: &str, out: &mut String) {
        for character in text.chars() {
            let place = self.fences.take(character, self.previous);
            let closed_span = match place {
                Place::Code | Place::Break => {
                    let closed = self.spans.take('\n', self.previous);
                    self.spans = Spans::default();
                    closed
                }
                Place::Prose | Place::Unsure => self.spans.take(character, self.previous),
            };
            let may_be_code = place == Place::Prose && self.spans.is_open();
            if closed_span {
                out.push_str(&std::mem::take(&mut self.held));
            } else if !may_be_code || self.held.len() > MAX_HELD_BYTES {
                self.release_guarded(out);
            }
            let opens_image = character == '[' && self.previous == '!' && place != Place::Code;
            if !self.held.is_empty() || opens_image && may_be_code {
                self.held.push(character);
            } else {
                if opens_image {
                    out.push_str(ZERO_WIDTH_SPACE);
                }
                out.push(character);
            }
            self.previous = character;
        }
    }

    /// Gives up waiting, and appends what was held back.
    fn release_guarded(&mut self, out: &mut String) {
        if !self.held.is_empty() {
            out.push_str(ZERO_WIDTH_SPACE);
            out.push_str(&guard_everywhere(&std::mem::take(&mut self.held)));
        }
    }

    /// Appends what was held back, at the end of a message. Only a line break may follow.
    pub fn end(&mut self, out: &mut String) {
        if self.spans.take('\n', self.previous) {
            out.push_str(&std::mem::take(&mut self.held));
        }
        self.release_guarded(out);
    }

    /// The mark and the length of the fence around the code block that the text is now in.
    pub fn open_fence(&self) -> Option<(char, usize)> {
        self.fences.opener()
    }
}

/// Guards a whole document.
pub fn defuse(text: &str) -> String {
    let (mut guard, mut guarded) = (ImageGuard::default(), String::new());
    guard.push(text, &mut guarded);
    guard.end(&mut guarded);
    guarded
}

/// Guards what each Text shows, whether it is written in the component or comes from the data.
pub fn defuse_images(mut surface: Surface) -> Surface {
    // Some renderers put a `#` before a heading's text, after which a code block is no longer one.
    let is_body = |component: &Value| component.get("variant").is_none_or(|variant| variant == "body");
    let has_calls = surface.components.iter().any(|component| component["text"].get("call").is_some());
    let bound: HashSet<_> = match (!has_calls && !surface.data.is_null()).then(|| instances(&surface)).flatten() {
        Some(shown) => shown
            .iter()
            .filter_map(|each| Some((each.bound(&each.component["text"])?, is_body(each.component))))
            .collect(),
        // There is no data, or no telling which will show, or within what.
        None => HashSet::from([(String::new(), false)]),
    };
    for (pointer, is_body) in bound {
        surface.data.pointer_mut(&pointer).into_iter().for_each(|value| guard_within(value, is_body));
    }
    for component in &mut surface.components {
        let is_body = is_body(component);
        component.get_mut("text").into_iter().for_each(|value| guard_within(value, is_body));
    }
    surface
}

/// Code is spared only in a text that is a document by itself.
fn guard_within(value: &mut Value, is_document: bool) {
    match value {
        Value::String(text) if text.contains("![") => {
            *text = if is_document { defuse(text) } else { guard_everywhere(text) }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| guard_within(item, false)),
        Value::Object(fields) => fields.values_mut().for_each(|field| guard_within(field, false)),
        _ => {}
    }
}

fn guard_everywhere(text: &str) -> String {
    text.replace("![", &format!("!{ZERO_WIDTH_SPACE}["))
}
