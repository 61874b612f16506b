//! One surface, shared by what a pipeline draws, what it says and the host's notices.

use helix_a2ui::{Node, ROOT, Surface};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::prose::{Prose, Target};
use crate::surface::defuse_images;

/// The id of a drawing's own root while it shares the surface.
const DRAWING: &str = "root:drawing";

pub struct Screen {
    pub id: String,
    dialect: Dialect,
    is_open: bool,
    drawing: Vec<Value>,
    prose: Option<Prose>,
    /// Whether the text began before the drawing, and so stands above it.
    is_prose_first: bool,
    notice: Vec<Value>,
}

impl Screen {
    pub fn new(id: String, dialect: Dialect) -> Self {
        Screen { id, dialect, is_open: false, drawing: vec![], prose: None, is_prose_first: false, notice: vec![] }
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
            self.drawing = surface.components;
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

    /// Shows `notice` below the rest.
    pub fn notify(&mut self, notice: Node, out: &mut Vec<Value>) {
        self.notice =
            defuse_images(Surface { components: notice.into_components("_notice"), ..Surface::default() }).components;
        self.lay_out(out);
    }

    fn lay_out(&mut self, out: &mut Vec<Value>) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.dialect.open(&self.id, out);
        }
        let version = self.dialect.version;
        let cards = self.prose.as_ref().map_or(0, |prose| prose.cards(version));
        let mut sections: Vec<_> = (0..cards).map(|index| Prose::card(version, index)).collect();
        sections.insert(if self.is_prose_first { cards } else { 0 }, self.drawing_as_section());
        sections.push(self.notice.clone());
        let tops: Vec<_> = sections.iter().filter_map(|section| Some(&section.first()?["id"])).collect();
        let mut components = vec![json!({"id": ROOT, "component": "Column", "children": tops})];
        components.extend(sections.into_iter().flatten());
        self.dialect.components(&self.id, &components, out);
    }

    /// The drawing's components with its root first, under another id.
    fn drawing_as_section(&self) -> Vec<Value> {
        let Some(root) = self.drawing.iter().position(|component| component["id"] == ROOT) else { return Vec::new() };
        let mut section = self.drawing.clone();
        section.swap(0, root);
        section[0]["id"] = DRAWING.into();
        section
    }
}
