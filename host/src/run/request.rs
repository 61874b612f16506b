//! What a protocol makes of a request.

use std::borrow::Cow;
use std::collections::BTreeMap;

use helix_exchange::{Answer, Failure, Message, new_id};
use serde_json::Value;

use crate::surface::Action;

/// Ids become keys in the store and fields in the log.
const MAX_ID_BYTES: usize = 256;

/// What a run remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Nothing is stored.
    None,
    /// A chat, whose client holds the transcript and sends all of it or its tail.
    Thread,
    /// An A2UI session, whose client holds nothing.
    Session,
}

pub struct RunRequest {
    pub thread_id: String,
    pub run_id: String,
    pub memory: Memory,
    /// A message with no id gets one.
    pub messages: Vec<Message>,
    /// A click on a surface, which becomes the body and the user's turn.
    pub action: Option<Action>,
    pub answers: Vec<Answer>,
    /// The state that the front end shares, if it sent any.
    pub state: Option<Value>,
    pub headers: BTreeMap<Cow<'static, str>, String>,
    pub properties: BTreeMap<Cow<'static, str>, Value>,
    /// Whether the client shows A2UI surfaces.
    pub can_draw: bool,
    /// Whether it is sent a surface's whole card at each change, as chats are.
    pub takes_cards: bool,
    /// The version of AG-UI that the client named. Those from before 1.0 name none.
    pub protocol_version: Option<String>,
    /// Whether the run outlives a dropped connection.
    pub resumable: bool,
    /// Whether it is refused while somebody is reading another run of the thread.
    pub exclusive: bool,
    /// The agent that thread lists show the thread under.
    pub agent: Cow<'static, str>,
}

impl RunRequest {
    /// Missing or empty ids are generated.
    pub fn new(thread_id: Option<String>, run_id: Option<String>, memory: Memory) -> Self {
        let given_or_new = |id: Option<String>| id.filter(|id| !id.is_empty()).unwrap_or_else(new_id);
        RunRequest {
            thread_id: given_or_new(thread_id),
            run_id: given_or_new(run_id),
            memory,
            messages: Vec::new(),
            action: None,
            answers: Vec::new(),
            state: None,
            headers: BTreeMap::from([(helix_exchange::names::STREAM.into(), "true".into())]),
            properties: BTreeMap::new(),
            can_draw: false,
            takes_cards: true,
            protocol_version: None,
            resumable: false,
            exclusive: false,
            agent: "default".into(),
        }
    }

    pub(super) fn validate(&self) -> Result<(), Failure> {
        let mut ids =
            [&self.thread_id, &self.run_id].into_iter().chain(self.messages.iter().map(|message| &message.id));
        if ids.any(|id| id.len() > MAX_ID_BYTES || id.contains(char::is_control)) {
            let message = format!("An id may have at most {MAX_ID_BYTES} bytes, and no control characters.");
            return Err(Failure::bad_request(message));
        }
        if self.messages.is_empty() && !self.carries_on() {
            return Err(Failure::bad_request("The request has no messages."));
        }
        Ok(())
    }

    /// Whether it brings something new other than a message.
    pub(super) fn carries_on(&self) -> bool {
        self.action.is_some() || !self.answers.is_empty()
    }
}
