//! Surfaces as messages of a conversation. A chat shows them, and clicks are checked against them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use helix_exchange::pipe::weigh_json;
use helix_exchange::{Card, Code, Drawing, Failure, Message, OneLine, new_id};
use serde_json::{Value, json};

use super::images::defuse_images;
use super::message::{BASIC_CATALOG, Version, surface_of};
use super::sheet::Sheet;
use super::validate;

/// CopilotKit's renderer knows the basic catalog only by this older id.
const COPILOTKIT_CATALOG: &str = "https://a2ui.org/specification/v0_9/basic_catalog.json";

/// Several times what one chunk can hold, and more than a browser draws smoothly.
const MAX_CARD_BYTES: usize = 4 << 20;

/// Renderers stop at about this depth, and a path without a bound would nest data until the stack ran out.
const MAX_PATH_DEPTH: usize = 50;

/// Enough to debug a pipeline by, and too few to flood the log with.
const MAX_REPORTS: usize = 20;

/// The cards of one run.
pub struct Cards {
    default_surface_id: String,
    clicked_surface: Option<String>,
    /// The conversation's activity messages, oldest first.
    earlier: Vec<Arc<Message>>,
    /// What this run has drawn on, by surface id.
    sheets: HashMap<String, Sheet>,
    /// The surfaces that have changed since their cards were last made.
    changed: Vec<String>,
    reports: Arc<AtomicUsize>,
    has_other_versions: bool,
}

impl Cards {
    pub fn new(history: &[Arc<Message>], default_surface_id: &str, clicked_surface: Option<&str>) -> Self {
        Cards {
            default_surface_id: default_surface_id.to_owned(),
            clicked_surface: clicked_surface.map(str::to_owned),
            earlier: history.iter().filter(|message| message.card.is_some()).cloned().collect(),
            sheets: HashMap::new(),
            changed: Vec::new(),
            reports: Arc::default(),
            has_other_versions: false,
        }
    }

    /// The cards that a drawing makes or changes.
    pub fn draw(&mut self, drawing: &Drawing, run_id: &str) -> Result<Vec<(String, Card)>, Failure> {
        self.apply(drawing, run_id);
        self.take_changed(run_id)
    }

    /// A surface gets a new card unless this run drew it, it was the one clicked, or it is only being updated.
    pub fn apply(&mut self, drawing: &Drawing, run_id: &str) {
        let report = &self.reporter(run_id);
        match drawing {
            Drawing::Surface(surface) => {
                validate::mistakes(surface).iter().for_each(|mistake| report(mistake));
                let id = surface.id.clone().unwrap_or_else(|| self.default_surface_id.clone());
                let sheet = self.start(&id);
                sheet.apply("createSurface", &json!({"surfaceId": id, "catalogId": BASIC_CATALOG}));
                sheet.surface = defuse_images(surface.clone());
                self.changed.push(id);
            }
            Drawing::Messages(messages) => {
                // Other versions are for `a2ui://` clients alone, whose encoder judges them.
                for message in messages.iter().filter(|message| Version::V0_9.reads(message)) {
                    let changed = self.take_message(message, report);
                    self.changed.extend(changed.map(str::to_owned));
                }
                if !self.has_other_versions && !messages.iter().all(|message| Version::V0_9.reads(message)) {
                    self.has_other_versions = true;
                    tracing::info!(run = %run_id, "A2UI messages that are not v0.9 are not stored, and no chat shows them.");
                }
            }
        }
    }

    /// Each changed card, whole, with the id of its activity message.
    pub fn take_changed(&mut self, run_id: &str) -> Result<Vec<(String, Card)>, Failure> {
        let (changed, mut seen, report) = (std::mem::take(&mut self.changed), HashSet::new(), &self.reporter(run_id));
        changed.iter().filter(|id| seen.insert(*id)).map(|id| self.finish(id, report)).collect()
    }

    fn reporter<'a>(&self, run_id: &'a str) -> impl Fn(&str) + use<'a> {
        let reports = self.reports.clone();
        move |reason| {
            if reports.fetch_add(1, Ordering::Relaxed) < MAX_REPORTS {
                tracing::warn!(run = %run_id, "A renderer will not show this surface: {}", OneLine(reason));
            }
        }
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
        self.sheets.entry(id.to_owned()).or_insert_with(|| Sheet::new(new_id()))
    }

    fn reopen(&mut self, id: &str) -> Option<&mut Sheet> {
        if !self.sheets.contains_key(id) {
            let mut cards = self.earlier.iter().rev().filter_map(|message| Some((&message.id, message.card.as_ref()?)));
            let (message_id, card) = cards.find(|(_, card)| card.surface_id == id)?;
            self.sheets.insert(id.to_owned(), Sheet::of(message_id, card));
        }
        self.sheets.get_mut(id)
    }

    fn finish(&self, id: &str, report: impl Fn(&str)) -> Result<(String, Card), Failure> {
        let sheet = self.sheets.get(id).ok_or_else(Failure::internal)?;
        if sheet.lacks_root() {
            report(&format!("`{id:.80}` has no component with the id `root`"));
        }
        let card = Card { surface_id: id.to_owned(), operations: sheet.operations(id).into() };
        if weigh_json(&card) > MAX_CARD_BYTES {
            let message = format!("A surface passed the limit of {} MiB.", MAX_CARD_BYTES >> 20);
            return Err(Failure::new(Code::OutputLimit, message));
        }
        Ok((sheet.message_id.clone(), card))
    }
}

/// A card's operations for CopilotKit's `a2ui_operations`.
pub fn chat_operations(card: &Card) -> Vec<Cow<'_, Value>> {
    let mut operations: Vec<_> = card.operations.iter().map(Cow::Borrowed).collect();
    for operation in operations.iter_mut().filter(|it| it["createSurface"]["catalogId"] == BASIC_CATALOG) {
        operation.to_mut()["createSurface"]["catalogId"] = COPILOTKIT_CATALOG.into();
    }
    operations
}
