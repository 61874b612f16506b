//! Notices a surface in a pipeline's own messages that never gets its root. Renderers show nothing, and say nothing.

use std::collections::{HashMap, HashSet};

use helix_a2ui::ROOT;
use serde_json::Value;

#[derive(Default)]
pub struct Roots {
    /// Each new surface, with the id of its root.
    needed: Vec<(String, String)>,
    /// The ids of the components of each surface.
    sent: HashMap<String, HashSet<String>>,
}

impl Roots {
    pub fn note(&mut self, kind: &str, surface: &str, content: &Value) {
        if matches!(kind, "createSurface" | "beginRendering") {
            self.needed.push((surface.into(), content["root"].as_str().unwrap_or(ROOT).into()));
        }
        let ids = content["components"].as_array().into_iter().flatten().filter_map(|each| each["id"].as_str());
        self.sent.entry(surface.into()).or_default().extend(ids.map(String::from));
    }

    pub fn missing(&self) -> Option<&(String, String)> {
        self.needed.iter().find(|(surface, root)| !self.sent[surface].contains(root))
    }
}
