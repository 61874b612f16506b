//! Joins the messages that a client sent with those that are stored.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helix_exchange::{File, Message, Role, Source, new_id};

#[derive(Default)]
pub struct Merged {
    pub transcript: Vec<Arc<Message>>,
    /// The ids of stored messages that an edit or a regenerate has cut off.
    pub removed: Vec<String>,
    /// Messages that the store lacks.
    pub added: Vec<Arc<Message>>,
}

/// `sent` is the whole transcript or its tail. `carries_on` says that the request brings a click
/// or an answer, so that ending on a known message is no regenerate.
pub fn merge(stored: &[Arc<Message>], sent: Vec<Message>, carries_on: bool) -> Merged {
    let index = Index::new(stored);
    let (mut kept, mut next) = (stored.len(), 0);
    let (mut added, mut between, mut results) = (Vec::new(), Vec::new(), Vec::new());
    let mut regenerates_after = None;
    let (instructions, sent) = with_own_ids(sent);
    let last_answer = sent.iter().rposition(|message| message.role != Role::User);
    for (position, message) in sent.into_iter().enumerate() {
        regenerates_after = None;
        match index.find(&message, next, Some(position) < last_answer).filter(|&found| found < kept) {
            Some(found) if is_edit(&stored[found], &message) => {
                kept = found;
                added.push(Arc::new(message));
            }
            Some(found) if kept == stored.len() => {
                // What the client put before a stored message is shown in place, and not stored out of order.
                between.extend(added.drain(..).map(|message| (found, message)));
                next = next.max(found + 1);
                regenerates_after = matches!(message.role, Role::User | Role::Tool).then_some(next);
            }
            Some(_) => {}
            // CopilotKit puts its own tool's result right after the call, ahead of what the host has stored since.
            None if added.is_empty() && index.is_result_in_last_turn(&message, next) => results.push(Arc::new(message)),
            None => added.push(Arc::new(message)),
        }
    }
    let kept = regenerates_after.filter(|_| !carries_on && results.is_empty()).unwrap_or(kept);
    added.splice(..0, results);

    between.sort_by_key(|(place, _)| *place);
    let mut between = between.into_iter().peekable();
    let mut transcript = instructions;
    for (place, message) in stored[..kept].iter().enumerate() {
        transcript.extend(std::iter::from_fn(|| between.next_if(|(before, _)| *before == place)).map(|(_, it)| it));
        transcript.push(message.clone());
    }
    transcript.extend(added.iter().cloned());
    Merged { transcript, removed: stored[kept..].iter().map(|message| message.id.clone()).collect(), added }
}

/// For a thread that strangers may share: nothing stored is shown, except what steps made of a
/// message that the client has just sent word for word.
pub fn merge_unseen(stored: &[Arc<Message>], sent: Vec<Message>) -> Merged {
    let index = Index::new(stored);
    let (mut transcript, sent) = with_own_ids(sent);
    let mut added = Vec::new();
    for mut message in sent {
        let known = index.by_id.get(message.id.as_str()).map(|&found| &stored[found]);
        let known = known.filter(|known| known.role == message.role && known.parts == message.parts);
        message.screening = known.map(|known| known.screening.clone()).unwrap_or_default();
        let message = Arc::new(message);
        added.extend(known.is_none().then(|| message.clone()));
        transcript.push(message);
    }
    Merged { transcript, removed: Vec::new(), added }
}

/// Sets apart the client's system messages, which belong to one request and are never stored, and
/// gives every other message an id of its own.
fn with_own_ids(sent: Vec<Message>) -> (Vec<Arc<Message>>, Vec<Message>) {
    let (instructions, mut messages): (Vec<_>, Vec<_>) = sent.into_iter().partition(|it| it.role == Role::System);
    let mut seen = HashSet::new();
    let lacking: Vec<_> = messages.iter().map(|message| message.id.is_empty() || !seen.insert(&message.id)).collect();
    for (message, _) in messages.iter_mut().zip(lacking).filter(|(_, lacks_id)| *lacks_id) {
        message.id = new_id();
    }
    (instructions.into_iter().map(Arc::new).collect(), messages)
}

struct Index<'a> {
    stored: &'a [Arc<Message>],
    by_id: HashMap<&'a str, usize>,
    /// Where the last user message is.
    last_turn: usize,
}

impl<'a> Index<'a> {
    /// One answer is a few dozen messages at most; the bound keeps a hostile request linear.
    const LOOK_AHEAD: usize = 64;

    fn new(stored: &'a [Arc<Message>]) -> Self {
        Index {
            stored,
            by_id: stored.iter().enumerate().map(|(place, message)| (message.id.as_str(), place)).collect(),
            last_turn: stored.iter().rposition(|message| message.role == Role::User).unwrap_or(0),
        }
    }

    /// Whether it answers a call that was made after the last user message and before `next`.
    fn is_result_in_last_turn(&self, message: &Message, next: usize) -> bool {
        let turn = self.stored.get(self.last_turn..next).unwrap_or_default().iter().rev().take(Self::LOOK_AHEAD);
        message.tool_call_id.as_ref().is_some_and(|id| turn.flat_map(|it| &it.tool_calls).any(|call| call.id == *id))
    }

    /// By id, or else by content among the stored messages that come `next`: some clients make up
    /// their own ids for answers, or send none. A user's message with no answer after it is new unless its id is known.
    fn find(&self, message: &Message, next: usize, is_answered: bool) -> Option<usize> {
        let known = self.by_id.get(message.id.as_str()).copied();
        if known.is_some() || (!is_answered && message.role == Role::User) {
            return known;
        }
        // Results of parallel calls are stored as they came, and the AI SDK lists them as they were called.
        if let Some(call_id) = &message.tool_call_id {
            let earlier = self.stored[..next].iter().enumerate().rev().take(Self::LOOK_AHEAD);
            let mut since_call = earlier.take_while(|(_, it)| it.tool_calls.iter().all(|call| call.id != *call_id));
            if let Some((place, _)) = since_call.find(|(_, stored)| is_twin(stored, message)) {
                return Some(place);
            }
        }
        for (place, stored) in self.stored.iter().enumerate().skip(next).take(Self::LOOK_AHEAD) {
            if is_twin(stored, message) {
                return Some(place);
            }
            // A message that failed and was sent again is stored twice, within one turn.
            let follows_user = place > 0 && self.stored[place - 1].role == Role::User;
            if stored.role == Role::User && !stored.is_action && !follows_user {
                break;
            }
        }
        None
    }
}

fn is_twin(stored: &Message, sent: &Message) -> bool {
    stored.role == sent.role
        && match (sent.role, sent.tool_calls.first()) {
            (Role::Tool, _) => stored.tool_call_id == sent.tool_call_id,
            (_, Some(first)) => stored.tool_calls.iter().any(|call| call.id == first.id),
            (_, None) => has_same_content(stored, sent),
        }
}

/// Only users edit. A client's copy of an answer differs when it missed the end of it.
fn is_edit(stored: &Message, sent: &Message) -> bool {
    sent.role == Role::User && !(stored.role == Role::User && has_same_content(stored, sent))
}

fn has_same_content(stored: &Message, sent: &Message) -> bool {
    // After a reload the client may hold only a link to a file that it first sent whole.
    let differ = |(stored, sent): (&File, &File)| match (&stored.source, &sent.source) {
        (Source::Blob(stored), Source::Blob(sent)) => stored != sent,
        _ => false,
    };
    stored.text() == sent.text()
        && stored.files().count() == sent.files().count()
        && !stored.files().zip(sent.files()).any(differ)
}
