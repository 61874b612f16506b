//! A thread as a chat shows it after a reload.

use std::sync::Arc;

use helix_exchange::pipe::weigh_json;
use helix_exchange::{Failure, Interrupt, Message, Part, Role, Source};
use serde_json::Value;

use super::Call;
use crate::run::{Subscription, ThreadView};
use crate::session::ThreadKey;

/// AG-UI clients refuse an event of 10 MiB. The rest is room for field names and escapes.
const MAX_HISTORY_BYTES: usize = 8 << 20;
/// About what the wire adds to a stored message.
const MESSAGE_OVERHEAD: usize = 64;
/// Each is a read of the store, and a page may load its thread three times over.
const MAX_WHOLE_FILES: usize = 32;

pub struct History {
    /// A file with bytes is to be sent whole, and any other as a reference.
    pub messages: Vec<Arc<Message>>,
    pub state: Option<Value>,
    pub interrupts: Vec<Interrupt>,
    /// The run that is answering. All the rest is then as that run found it.
    pub live: Option<Subscription>,
}

impl History {
    pub async fn load(call: &Call, thread_id: &str) -> Result<History, Failure> {
        let (runs, key) = (&call.route.runs, call.thread_key(thread_id));
        // A run stores its turn before it ends, so asking in this order misses nothing.
        let live = runs.rejoin(&key, None).await?;
        let opening = match &live {
            Some(run) => Some(run.opening().await).filter(|opening| !opening.messages.is_empty()),
            None => None,
        };
        let ThreadView { messages, state, interrupts } = match opening {
            Some(it) => ThreadView { messages: it.messages.clone(), state: it.state.clone(), interrupts: Vec::new() },
            None => runs.view(&key).await?,
        };
        let (mut messages, room) = newest_shown(&messages);
        // The client sends these files back with each request, which must have room for a new one.
        fill_in_files(call, &key, &mut messages, room.min(call.route.endpoint.max_body / 2)).await?;
        Ok(History { messages, state, interrupts, live })
    }
}

/// As many as fit, with the room that is left. The store fills in the others when the client next writes.
fn newest_shown(stored: &[Arc<Message>]) -> (Vec<Arc<Message>>, usize) {
    let (mut shown, mut room) = (Vec::new(), MAX_HISTORY_BYTES);
    for message in stored.iter().rev().filter(|message| !message.is_action && message.role != Role::System) {
        let mut message = message.clone();
        if !message.screening.is_empty() {
            Arc::make_mut(&mut message).screening = Default::default();
        }
        match weigh_json(&message) + MESSAGE_OVERHEAD {
            weight if weight > MAX_HISTORY_BYTES => continue,
            weight if weight > room => break,
            weight => room -= weight,
        }
        shown.push(message);
    }
    shown.reverse();
    (shown, room)
}

/// Gives bytes to the newest files that fit, and takes them from the others.
async fn fill_in_files(
    call: &Call,
    key: &ThreadKey,
    messages: &mut [Arc<Message>],
    room: usize,
) -> Result<(), Failure> {
    // Base64 takes four bytes for three.
    let (mut room, mut files_left) = (room / 4 * 3, MAX_WHOLE_FILES);
    let with_files = messages.iter_mut().rev().filter(|message| message.files().next().is_some());
    for part in with_files.flat_map(|message| &mut Arc::make_mut(message).parts) {
        let Part::File(file) = part else { continue };
        let Source::Blob(blob) = &mut file.source else { continue };
        let at_hand = blob.bytes.take();
        if blob.size > room || files_left == 0 {
            continue;
        }
        files_left -= 1;
        let bytes = match (at_hand, call.route.runs.store()) {
            (None, Some(store)) => store.file(key, &blob.digest).await?,
            (at_hand, _) => at_hand,
        };
        match bytes {
            // The size in a reference is only the client's word.
            Some(bytes) if bytes.len() > room => files_left = 0,
            Some(bytes) => (room, blob.bytes) = (room - bytes.len(), Some(bytes)),
            None => {}
        }
    }
    Ok(())
}
