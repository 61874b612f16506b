//! Translates a run's events into A2UI messages.

use std::collections::HashSet;

use helix_a2ui::{Column, Surface};
use helix_exchange::{Drawing, Event, OneLine, Outcome};
use serde_json::Value;

use super::dialect::Dialect;
use super::notices;
use super::roots::Roots;
use super::screen::Screen;
use crate::surface::{Version, defuse_images, surface_of};

pub struct Encoder {
    dialect: Dialect,
    run_id: String,
    /// The surface that the client asked for.
    surface_id: String,
    screen: Screen,
    /// The surfaces that the host has created, which a pipeline's own messages cannot create again.
    created: HashSet<String>,
    roots: Roots,
    is_in_json: bool,
    /// Why some of the pipeline's messages were not sent.
    mismatch: Option<String>,
}

impl Encoder {
    pub fn new(dialect: Dialect, surface_id: String, run_id: String) -> Self {
        Encoder {
            screen: Screen::new(surface_id.clone(), dialect.clone()),
            dialect,
            run_id,
            surface_id,
            created: HashSet::new(),
            roots: Roots::default(),
            is_in_json: false,
            mismatch: None,
        }
    }

    /// Call [`Encoder::flush`] after the events that are ready.
    pub fn encode(&mut self, event: &Event, out: &mut Vec<Value>) {
        match event {
            Event::TextStart(_) | Event::JsonStart(_) => {
                if self.screen.has_text() {
                    self.screen.say("\n\n", out);
                }
                self.is_in_json = matches!(event, Event::JsonStart(_));
                if self.is_in_json {
                    self.screen.say("```\n", out);
                }
            }
            Event::Text(text) => self.screen.say(text, out),
            Event::TextEnd => {
                if self.is_in_json {
                    self.screen.say("\n```", out);
                }
                self.screen.end_message();
            }
            Event::Drawn(drawn) => {
                self.flush(out);
                match &drawn.drawing {
                    Drawing::Surface(surface) => self.draw(defuse_images(surface.clone()), out),
                    Drawing::Messages(messages) => messages.iter().for_each(|message| self.pass_on(message, out)),
                }
            }
            Event::Ended(ending) => {
                self.flush(out);
                self.end(&ending.outcome, out);
            }
            _ => {}
        }
    }

    pub fn flush(&mut self, out: &mut Vec<Value>) {
        self.screen.flush(out);
    }

    fn draw(&mut self, surface: Surface, out: &mut Vec<Value>) {
        let id = surface.id.as_ref().unwrap_or(&self.surface_id);
        self.created.insert(id.clone());
        if *id == self.screen.id {
            self.screen.draw(surface, out);
        } else {
            self.dialect.draw(id, &surface, out);
        }
    }

    fn pass_on(&mut self, message: &Value, out: &mut Vec<Value>) {
        let wanted = self.dialect.version;
        if !wanted.reads(message) {
            let sent = Version::of_message(message).filter(|sent| sent.reads(message));
            let sent =
                sent.map_or("a message that fits no A2UI version".into(), |sent| format!("A2UI {sent} messages"));
            self.mismatch.get_or_insert_with(|| {
                let reason = format!("The pipeline sent {sent}, but this client speaks {wanted}.");
                tracing::warn!(run = %self.run_id, "{reason} Draw a version-neutral surface, or change `version`.");
                reason
            });
            return;
        }
        if let Some((kind, id, content)) = surface_of(message) {
            if id == self.screen.id {
                // The pipeline has taken the surface over, so any more text needs one of its own.
                let screen =
                    std::mem::replace(&mut self.screen, Screen::new(format!("{id}-reply"), self.dialect.clone()));
                self.created.extend(screen.is_open().then_some(screen.id));
            }
            if kind == "createSurface" && self.created.remove(id) {
                out.push(self.dialect.delete(id));
            }
            // `Cards` checks v0.9 messages, for every protocol.
            if matches!(wanted, Version::V0_8 | Version::V1_0) {
                self.roots.note(kind, id, content);
            }
        }
        out.push(message.clone());
    }

    fn end(&mut self, outcome: &Outcome, out: &mut Vec<Value>) {
        if let Some((surface, root)) = self.roots.missing() {
            let reason = format!("`{surface:.80}` has no component with the id `{root:.80}`");
            tracing::warn!(run = %self.run_id, "A renderer will not show this surface: {}", OneLine(&reason));
        }
        let mut notices: Vec<_> = self.mismatch.iter().map(|reason| notices::error(reason)).collect();
        match outcome {
            Outcome::Failed(failure) => notices.push(notices::error(&failure.message)),
            Outcome::Interrupted(interrupts) => notices.push(notices::approval(interrupts)),
            Outcome::Success(_) | Outcome::Cancelled => {}
        }
        if !notices.is_empty() {
            self.screen.notify(Column::new(notices).into(), out);
        }
    }
}
