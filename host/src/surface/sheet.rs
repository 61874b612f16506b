//! A surface as a renderer holds it, so that a card grows with the surface and not with its updates.

use std::collections::HashMap;

use helix_a2ui::{ROOT, Surface};
use helix_exchange::Card;
use serde_json::{Value, json};

use super::message::surface_of;

#[derive(Default)]
pub struct Sheet {
    pub message_id: String,
    /// The content of its `createSurface`. None once it is deleted.
    creation: Option<Value>,
    pub surface: Surface,
    /// Where each component is in the surface's list. Filled in by the first update.
    positions: HashMap<String, usize>,
}

impl Sheet {
    pub fn new(message_id: String) -> Sheet {
        Sheet { message_id, ..Sheet::default() }
    }

    pub fn of(message_id: &str, card: &Card) -> Sheet {
        let mut sheet = Sheet::new(message_id.to_owned());
        card.operations.iter().filter_map(surface_of).for_each(|(kind, _, content)| sheet.apply(kind, content));
        sheet
    }

    pub fn apply(&mut self, kind: &str, content: &Value) {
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

    /// Whether messages have given it components, but none to start drawing from.
    pub fn lacks_root(&self) -> bool {
        !self.positions.is_empty() && !self.positions.contains_key(ROOT)
    }

    /// `json!` would copy the components once more at each level.
    pub fn operations(&self, id: &str) -> Vec<Value> {
        let message = |kind, content| Value::from_iter([("version", json!("v0.9")), (kind, content)]);
        let Some(creation) = &self.creation else { return vec![message("deleteSurface", json!({"surfaceId": id}))] };
        let Surface { components, data, .. } = &self.surface;
        let mut operations = vec![message("createSurface", creation.clone())];
        if !components.is_empty() {
            let content = Value::from_iter([("surfaceId", json!(id)), ("components", components.clone().into())]);
            operations.push(message("updateComponents", content));
        }
        if !data.is_null() {
            operations.push(message("updateDataModel", json!({"surfaceId": id, "path": "/", "value": data})));
        }
        operations
    }
}

/// The surface that a card shows.
pub fn replay(card: &Card) -> Surface {
    Sheet::of("", card).surface
}
