//! One surface, shared by what a pipeline draws, what it says and the host's notices.

use helix_a2ui::{Node, ROOT, Surface};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::prose::{Prose, Target};
use crate::surface::{Version, defuse_images};

/// The id of a drawing's own root while it shares the surface.
const DRAWING: &str = "root:drawing";
const NOTICE: &str = "_notice";

pub struct Screen {
    pub id: String,
    dialect: Dialect,
    is_open: bool,
    drawing: Vec<Value>,
    prose: Option<Prose>,
    /// Whether the text began before the drawing, and so stands above it.
    is_prose_first: bool,
    notice: Vec<Value>,
    sent: Sent,
}

/// The sections that the client has.
#[derive(Default)]
struct Sent {
    cards: usize,
    drawing: bool,
}

impl Screen {
    pub fn new(id: String, dialect: Dialect) -> Self {
        Screen {
            id,
            dialect,
            is_open: false,
            drawing: vec![],
            prose: None,
            is_prose_first: false,
            notice: vec![],
            sent: Sent::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn has_text(&self) -> bool {
        self.prose.is_some()
    }

    /// Replaces the drawing, and keeps the text.
    pub fn draw(&mut self, surface: Surface, out: &mut Vec<Value>) {
        if self.has_text() {
            (self.drawing, self.sent.drawing) = (surface.components, false);
            self.dialect.merge_data(&self.id, &surface.data, out);
            self.lay_out(out);
        } else {
            self.dialect.draw(&self.id, &surface, out);
            (self.drawing, self.is_open) = (surface.components, true);
        }
    }

    pub fn say(&mut self, text: &str, out: &mut Vec<Value>) {
        let is_first = !self.has_text();
        if is_first {
            (self.prose, self.is_prose_first) = (Some(Prose::default()), self.drawing.is_empty());
            self.lay_out(out);
        }
        let Some(prose) = &mut self.prose else { return };
        let cards = prose.cards(self.dialect.version);
        prose.push(text, &mut Target { dialect: &self.dialect, surface_id: &self.id, out });
        if prose.cards(self.dialect.version) > cards {
            self.lay_out(out);
        } else if is_first {
            self.flush(out);
        }
    }

    pub fn end_message(&mut self) {
        self.prose.iter_mut().for_each(Prose::end_message);
    }

    /// Sends the text that is waiting.
    pub fn flush(&mut self, out: &mut Vec<Value>) {
        if let Some(prose) = &mut self.prose {
            prose.flush(&mut Target { dialect: &self.dialect, surface_id: &self.id, out });
        }
    }

    /// Shows `notice` below the rest, as the last thing that the surface gets.
    pub fn notify(&mut self, notice: Node, out: &mut Vec<Value>) {
        let notice = Surface { components: notice.into_components(NOTICE), ..Surface::default() };
        self.notice = defuse_images(notice).components;
        self.lay_out(out);
    }

    /// Sends the column of sections, with those that the client lacks.
    fn lay_out(&mut self, out: &mut Vec<Value>) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.dialect.open(&self.id, out);
        }
        let version = self.dialect.version;
        let cards = self.prose.as_ref().map_or(0, |prose| prose.cards(version));
        let mut sections: Vec<_> = (0..cards).map(Prose::card_id).collect();
        if self.drawing.iter().any(|component| component["id"] == ROOT) {
            sections.insert(if self.is_prose_first { cards } else { 0 }, DRAWING.into());
        }
        sections.extend((!self.notice.is_empty()).then(|| NOTICE.into()));

        let mut components = vec![json!({"id": ROOT, "component": "Column", "children": sections})];
        let sent = std::mem::replace(&mut self.sent, Sent { cards, drawing: true });
        // v0.8 refuses a message that names a child from an earlier one.
        let sent = if version == Version::V0_8 { Sent::default() } else { sent };
        components.extend((sent.cards..cards).flat_map(|index| Prose::card(version, index)));
        for mut component in self.drawing.iter().filter(|_| !sent.drawing).cloned() {
            if component["id"] == ROOT {
                component["id"] = DRAWING.into();
            }
            components.push(component);
        }
        components.extend_from_slice(&self.notice);
        self.dialect.components(&self.id, &components, out);
    }
}
