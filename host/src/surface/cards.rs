//! Surfaces as messages of a conversation. A chat shows them, and clicks are checked against them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helix_a2ui::{ROOT, Surface};
use helix_exchange::pipe::weigh_json;
use helix_exchange::{Card, Code, Drawing, Failure, Message, new_id};
use serde_json::{Value, json};

use super::images::defuse_images;
use super::message::{BASIC_CATALOG, Version, surface_of};
use super::validate;

/// CopilotKit's renderer knows the basic catalog only by this older id.
const COPILOTKIT_CATALOG: &str = "https://a2ui.org/specification/v0_9/basic_catalog.json";

/// Several times what one chunk can hold, and more than a browser draws smoothly.
const MAX_CARD_BYTES: usize = 4 << 20;

/// Renderers stop at about this depth, and a path without a bound would nest data until the stack ran out.
const MAX_PATH_DEPTH: usize = 50;

/// The cards of one run.
pub struct Cards {
    default_surface_id: String,
    clicked_surface: Option<String>,
    /// The conversation's activity messages, oldest first.
    earlier: Vec<Arc<Message>>,
    /// What this run has drawn on, by surface id.
    sheets: HashMap<String, Sheet>,
}

impl Cards {
    pub fn new(history: &[Arc<Message>], default_surface_id: &str, clicked_surface: Option<&str>) -> Self {
        Cards {
            default_surface_id: default_surface_id.to_owned(),
            clicked_surface: clicked_surface.map(str::to_owned),
            earlier: history.iter().filter(|message| message.card.is_some()).cloned().collect(),
            sheets: HashMap::new(),
        }
    }

    /// The cards that a drawing makes or changes, each with the id of its activity message. A surface
    /// gets a new card unless this run drew it, it was the one clicked, or it is only being updated.
    pub fn draw(&mut self, drawing: &Drawing, run_id: &str) -> Result<Vec<(String, Card)>, Failure> {
        let report = |reason: &str| tracing::warn!(run = %run_id, "a renderer will not show this surface: {reason}");
        let mut changed = Vec::new();
        match drawing {
            Drawing::Surface(surface) => {
                validate::mistakes(surface).iter().for_each(|mistake| report(mistake));
                let id = surface.id.clone().unwrap_or_else(|| self.default_surface_id.clone());
                let sheet = self.start(&id);
                sheet.apply("createSurface", &json!({"surfaceId": id, "catalogId": BASIC_CATALOG}));
                sheet.surface = defuse_images(surface.clone());
                changed.push(id);
            }
            Drawing::Messages(messages) => {
                let (readable, other): (Vec<_>, Vec<_>) = messages.iter().partition(|each| Version::V0_9.reads(each));
                if !other.is_empty() {
                    tracing::info!(run = %run_id, "A2UI messages that are not v0.9 are not stored, and no chat shows them");
                }
                changed
                    .extend(readable.into_iter().filter_map(|each| self.take_message(each, report).map(str::to_owned)));
            }
        }
        let mut seen = HashSet::new();
        changed.iter().filter(|id| seen.insert(*id)).map(|id| self.finish(id, report)).collect()
    }

    /// Gives the id of the surface that the message changed.
    fn take_message<'a>(&mut self, message: &'a Value, report: impl Fn(&str)) -> Option<&'a str> {
        let Some((kind, id, content)) = surface_of(message) else {
            report("a message has no `surfaceId`");
            return None;
        };
        let sheet = match kind {
            "updateDataModel"
                if content["path"].as_str().is_some_and(|path| path.split('/').nth(MAX_PATH_DEPTH).is_some()) =>
            {
                report("a data path is nested too deeply");
                return None;
            }
            "createSurface" => {
                if content.get("components").is_some() {
                    report("a v0.9 `createSurface` cannot hold `components`; send them in `updateComponents`");
                }
                self.start(id)
            }
            // Deleting first is the usual way to start afresh, and takes no earlier turn's card away.
            "deleteSurface" if !self.is_redrawn_in_place(id) => return None,
            // A surface that is not stored may still be on an `a2ui://` client's screen.
            "updateComponents" | "updateDataModel" | "deleteSurface" => self.reopen(id)?,
            _ => {
                report(&format!("`{kind:.80}` is not a v0.9 message"));
                return None;
            }
        };
        sheet.apply(kind, content);
        Some(id)
    }

    fn is_redrawn_in_place(&self, id: &str) -> bool {
        self.sheets.contains_key(id) || self.clicked_surface.as_deref() == Some(id)
    }

    fn start(&mut self, id: &str) -> &mut Sheet {
        if self.is_redrawn_in_place(id) {
            self.reopen(id);
        }
        self.sheets.entry(id.to_owned()).or_insert_with(|| Sheet { message_id: new_id(), ..Sheet::default() })
    }

    fn reopen(&mut self, id: &str) -> Option<&mut Sheet> {
        if !self.sheets.contains_key(id) {
            let mut cards = self.earlier.iter().rev().filter_map(|message| Some((&message.id, message.card.as_ref()?)));
            let (message_id, card) = cards.find(|(_, card)| card.surface_id == id)?;
            self.sheets.insert(id.to_owned(), Sheet { message_id: message_id.clone(), ..Sheet::of(card) });
        }
        self.sheets.get_mut(id)
    }

    fn finish(&self, id: &str, report: impl Fn(&str)) -> Result<(String, Card), Failure> {
        let sheet = self.sheets.get(id).ok_or_else(Failure::internal)?;
        let components = &sheet.surface.components;
        if !sheet.positions.is_empty() && !components.iter().any(|component| component["id"] == ROOT) {
            report(&format!("`{id:.80}` has no component with the id `root`"));
        }
        let card = Card { surface_id: id.to_owned(), operations: sheet.operations(id) };
        if weigh_json(&card) > MAX_CARD_BYTES {
            let message = format!("A surface passed the limit of {} MiB.", MAX_CARD_BYTES >> 20);
            return Err(Failure::new(Code::OutputLimit, message));
        }
        Ok((sheet.message_id.clone(), card))
    }
}

/// A surface as a renderer holds it, so that a card grows with the surface and not with its updates.
#[derive(Default)]
struct Sheet {
    message_id: String,
    /// The content of its `createSurface`. None once it is deleted.
    creation: Option<Value>,
    surface: Surface,
    /// Where each component is in the surface's list. Filled in by the first update.
    positions: HashMap<String, usize>,
}

impl Sheet {
    fn of(card: &Card) -> Sheet {
        let mut sheet = Sheet::default();
        card.operations.iter().filter_map(surface_of).for_each(|(kind, _, content)| sheet.apply(kind, content));
        sheet
    }

    fn apply(&mut self, kind: &str, content: &Value) {
        match kind {
            "updateComponents" => {
                let key = |component: &Value| component["id"].as_str().unwrap_or_default().to_owned();
                let components = &mut self.surface.components;
                if self.positions.is_empty() {
                    self.positions = components.iter().map(key).zip(0..).collect();
                }
                for component in content["components"].as_array().into_iter().flatten() {
                    let position = *self.positions.entry(key(component)).or_insert(components.len());
                    match components.get_mut(position) {
                        Some(old) => *old = component.clone(),
                        None => components.push(component.clone()),
                    }
                }
            }
            "updateDataModel" => self.surface.set(content["path"].as_str().unwrap_or("/"), content["value"].clone()),
            _ => {
                self.creation = (kind == "createSurface").then(|| content.clone());
                self.surface = Surface::default();
                self.positions.clear();
            }
        }
    }

    fn operations(&self, id: &str) -> Vec<Value> {
        let message = |kind: &str, content| json!({"version": "v0.9", kind: content});
        let Some(creation) = &self.creation else { return vec![message("deleteSurface", json!({"surfaceId": id}))] };
        let Surface { components, data, .. } = &self.surface;
        let mut operations = vec![message("createSurface", creation.clone())];
        if !components.is_empty() {
            operations.push(message("updateComponents", json!({"surfaceId": id, "components": components})));
        }
        if !data.is_null() {
            operations.push(message("updateDataModel", json!({"surfaceId": id, "path": "/", "value": data})));
        }
        operations
    }
}

/// The surface that a card shows.
pub fn replay(card: &Card) -> Surface {
    Sheet::of(card).surface
}

/// A card's operations for CopilotKit's `a2ui_operations`.
pub fn chat_operations(card: &Card) -> Vec<Value> {
    let mut operations = card.operations.clone();
    let catalogs = operations.iter_mut().filter_map(|operation| operation.pointer_mut("/createSurface/catalogId"));
    catalogs.filter(|catalog| **catalog == BASIC_CATALOG).for_each(|catalog| *catalog = COPILOTKIT_CATALOG.into());
    operations
}
