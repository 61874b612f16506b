//! The conversation, and which version of each user message a step may see.

use std::sync::Arc;

use crate::{Message, Part, Rewrite, Role, Screening};

/// Stands in for an earlier message that never went through the steps that rewrite messages.
fn withheld() -> Vec<Part> {
    vec![Part::Text("[An earlier message is not available.]".into())]
}

/// Cheap to clone. The messages are reachable only through [`Transcript::seen_by`], so that no
/// caller can read past a guardrail.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    messages: Arc<[Arc<Message>]>,
    /// What steps have made of the last user message in this run.
    rewrites: Vec<Arc<Rewrite>>,
}

impl Transcript {
    pub fn new(messages: Vec<Arc<Message>>) -> Self {
        Transcript { messages: messages.into(), rewrites: Vec::new() }
    }

    /// A conversation of one user message.
    pub fn of_prompt(parts: Vec<Part>) -> Self {
        Transcript::new(vec![Arc::new(Message::new("", Role::User, parts))])
    }

    pub(crate) fn rewrite(&mut self, rewrite: Arc<Rewrite>) {
        self.rewrites.push(rewrite);
    }

    /// What the step `by` made of the last user message in an earlier run. There is none unless
    /// this run carries on from a tool call or an interrupt in the answer to that message.
    pub fn earlier_rewrite(&self, by: &str) -> Option<&Rewrite> {
        self.messages[self.prompt_index()?].screening.rewrites.iter().find(|rewrite| rewrite.by == by)
    }

    /// The messages as the step with this target may read them.
    pub fn seen_by(&self, step: &str) -> Vec<Arc<Message>> {
        let prompt = self.prompt_index();
        let view = |(index, message): (usize, &Arc<Message>)| {
            let parts = match message.role {
                Role::User if Some(index) == prompt && !self.rewrites.is_empty() => {
                    self.rewrites.last().map(|last| last.parts.clone())
                }
                Role::User => self.earlier_parts(message, step, Some(index) == prompt),
                _ => None,
            };
            parts.map_or_else(|| message.clone(), |parts| Arc::new(Message::new(&message.id, Role::User, parts)))
        };
        self.messages.iter().enumerate().map(view).collect()
    }

    /// None if the step may read the message as the user wrote it.
    fn earlier_parts(&self, message: &Message, step: &str, is_prompt: bool) -> Option<Vec<Part>> {
        let Screening { rewrites, is_unfinished } = &message.screening;
        // A step that rewrote the message sees what it was given then; any other sees the end result.
        let own = rewrites.iter().position(|rewrite| rewrite.by == step);
        // A run that carries on from a pause screens its message again, so that one is not withheld.
        if *is_unfinished && own.is_none() && !is_prompt {
            return Some(withheld());
        }
        match rewrites[..own.unwrap_or(rewrites.len())].last() {
            Some(rewrite) => Some(rewrite.parts.clone()),
            None if self.rewrites.is_empty() => None,
            None => Some(withheld()),
        }
    }

    fn prompt_index(&self) -> Option<usize> {
        self.messages.iter().rposition(|message| message.role == Role::User)
    }
}
