//! Streams text into a surface at a cost in proportion to its length.
//!
//! A2UI cannot append to a string. From v0.9 on, a Text joins a row of short slots in the data model,
//! and only the last slot is sent again. v0.8 cannot join, so it shows a Text for each short block.

use std::fmt::Write;

use serde_json::{Value, json};

use super::dialect::Dialect;
use crate::surface::{ImageGuard, Version};

/// Each token re-sends its slot, so a slot is about as long as the message around it.
const SLOT_BYTES: usize = 128;

/// Every answer pays for a template with this many placeholders. When they are used up, the text so
/// far is folded into the first.
const SLOTS: usize = 256;

/// Where to start a new block, which is a Markdown document of its own: past the first length after a
/// blank line, past the second after a word or a line of code, and at the third anywhere.
struct BlockBytes(usize, usize, usize);

/// A token re-sends its whole block.
const V0_8_BLOCKS: BlockBytes = BlockBytes(0, 1024, 2048);

/// A fold re-sends its whole block. Hardly any answer is long enough to need a second one.
const SLOTTED_BLOCKS: BlockBytes = BlockBytes(128 << 10, 192 << 10, 256 << 10);

#[derive(Default)]
pub struct Prose {
    guard: ImageGuard,
    block: usize,
    /// The open block, guarded.
    text: String,
    /// How much of `text` the client has.
    sent: usize,
    slot: usize,
    slot_start: usize,
}

/// Where messages about the text go.
pub struct Target<'a> {
    pub dialect: &'a Dialect,
    pub surface_id: &'a str,
    pub out: &'a mut Vec<Value>,
}

impl Prose {
    /// How many cards show the text.
    pub fn cards(&self, version: Version) -> usize {
        if version == Version::V0_8 { 1 } else { self.block + 1 }
    }

    pub fn card_id(index: usize) -> String {
        format!("_card{index}")
    }

    /// The components of one card.
    pub fn card(version: Version, index: usize) -> Vec<Value> {
        let text = format!("_text{index}");
        let card = json!({"id": Prose::card_id(index), "component": "Card", "child": text});
        if version == Version::V0_8 {
            let blocks =
                json!({"id": text, "component": "Column", "children": {"componentId": "_block", "path": "/_0"}});
            return vec![card, blocks, json!({"id": "_block", "component": "Text", "text": {"path": "s"}})];
        }
        let mut template = String::new();
        (0..SLOTS).for_each(|slot| _ = write!(template, "${{/_{index}/{slot}}}"));
        let joined = json!({"call": "formatString", "args": {"value": template}, "returnType": "string"});
        vec![card, json!({"id": text, "component": "Text", "text": joined})]
    }

    /// Adds text. Some of it may wait for [`Prose::flush`], so that tokens that come together share a message.
    pub fn push(&mut self, mut text: &str, target: &mut Target<'_>) {
        let is_slotted = target.dialect.version != Version::V0_8;
        let limits = if is_slotted { SLOTTED_BLOCKS } else { V0_8_BLOCKS };
        while !text.is_empty() {
            if self.is_full(&limits) {
                self.next_block(target);
            }
            let room = text.ceil_char_boundary(limits.2.saturating_sub(self.text.len()).max(1));
            let length = match self.text.len() + text.len() <= limits.0 {
                true => text.len(),
                false => text[..room].find([' ', '\n']).map_or(room, |space| space + 1),
            };
            self.guard.push(&text[..length], &mut self.text);
            text = &text[length..];
        }
        if is_slotted && self.text.len() - self.slot_start >= SLOT_BYTES {
            self.flush(target);
        }
    }

    pub fn end_message(&mut self) {
        self.guard.end(&mut self.text);
    }

    pub fn flush(&mut self, target: &mut Target<'_>) {
        if self.sent == self.text.len() {
            return;
        }
        self.sent = self.text.len();
        let Prose { block, slot, .. } = *self;
        let (path, value) = if target.dialect.version == Version::V0_8 {
            (format!("/_0/{block}"), json!({"s": self.text}))
        } else if slot == SLOTS {
            (self.slot, self.slot_start) = (1, self.sent);
            (format!("/_{block}"), json!([self.text]))
        } else {
            let open = &self.text[self.slot_start..];
            if open.len() >= SLOT_BYTES {
                (self.slot, self.slot_start) = (slot + 1, self.sent);
            }
            (format!("/_{block}/{slot}"), open.into())
        };
        target.dialect.data(target.surface_id, &path, &value, target.out);
    }

    fn is_full(&self, &BlockBytes(paragraph, word, anywhere): &BlockBytes) -> bool {
        let length = self.text.len();
        let is_prose = || self.guard.open_fence().is_none();
        length >= anywhere
            || length >= word && (self.text.ends_with('\n') || self.text.ends_with(' ') && is_prose())
            || length >= paragraph && self.text.ends_with("\n\n") && is_prose()
    }

    /// A code block that is cut in two is opened again.
    fn next_block(&mut self, target: &mut Target<'_>) {
        self.end_message();
        self.flush(target);
        let fence = self.guard.open_fence().filter(|&(_, length)| length < SLOT_BYTES);
        *self = Prose { block: self.block + 1, ..Prose::default() };
        if let Some((mark, length)) = fence {
            self.guard.push(&format!("{}\n", mark.to_string().repeat(length)), &mut self.text);
        }
    }
}
