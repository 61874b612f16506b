//! One run's use of its stored thread.

use std::sync::{Arc, Once};

use async_trait::async_trait;
use bytes::Bytes;
use helix_exchange::{
    Caller, Failure, Interrupt, Message, Outcome, Role, ScratchSession, Screening, Session, names, new_id,
};
use serde_json::Value;

use super::merge::{Merged, merge, merge_unseen};
use super::{Memory, RunRequest};
use crate::attachments::StoredFiles;
use crate::session::{Change, Store, Thread, ThreadKey};

/// With no owner the id is the only secret, and tutorials hard-code ids such as `1`. The AI SDK's
/// own ids are this long.
const MIN_PRIVATE_ID_CHARS: usize = 16;
const MAX_TITLE_CHARS: usize = 80;

const SHARED_STATE: &str = "helix.agui.state";
const INTERRUPTS: &str = "helix.interrupts";

pub fn thread_key(caller: Option<&Caller>, thread_id: &str) -> ThreadKey {
    ThreadKey { owner: caller.map(|caller| caller.owner.clone()).unwrap_or_default(), id: thread_id.to_owned() }
}

/// Whether what is stored under the key can be taken to be one person's.
pub fn is_private(key: &ThreadKey) -> bool {
    !key.owner.is_empty() || key.id.chars().count() >= MIN_PRIVATE_ID_CHARS
}

/// A stored thread, as a client that reloads needs it.
#[derive(Default)]
pub struct ThreadView {
    pub messages: Vec<Arc<Message>>,
    pub state: Option<Value>,
    /// Those that the last run ended on.
    pub interrupts: Vec<Interrupt>,
}

impl From<Thread> for ThreadView {
    fn from(Thread { messages, records }: Thread) -> Self {
        ThreadView {
            messages,
            state: records.get(SHARED_STATE).and_then(|state| serde_json::from_str(state).ok()),
            interrupts: records.get(INTERRUPTS).and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default(),
        }
    }
}

/// The thread's records and files.
pub struct ThreadAccess {
    store: Option<Arc<dyn Store>>,
    key: ThreadKey,
    /// False under an id that strangers may share, unless the operator has asked for sessions.
    stores_state: bool,
    scratch: ScratchSession,
}

impl ThreadAccess {
    fn store_for(&self, record: &str) -> Option<&Arc<dyn Store>> {
        self.store.as_ref().filter(|_| self.stores_state || record != names::SESSION_STATE)
    }
}

#[async_trait]
impl Session for ThreadAccess {
    async fn get(&self, name: &str) -> Result<Option<String>, Failure> {
        match self.store_for(name) {
            Some(store) => store.record(&self.key, name).await,
            None => self.scratch.get(name).await,
        }
    }

    async fn compare_and_set(&self, name: &str, expected: Option<&str>, next: Option<&str>) -> Result<bool, Failure> {
        if let Some(store) = self.store_for(name) {
            return store.compare_and_set(&self.key, name, expected, next).await;
        }
        if self.store.is_some() {
            explain_short_id();
        }
        self.scratch.compare_and_set(name, expected, next).await
    }

    fn lasts(&self) -> bool {
        self.store.is_some()
    }
}

#[async_trait]
impl StoredFiles for ThreadAccess {
    async fn bytes(&self, digest: &str) -> Result<Option<Bytes>, Failure> {
        let Some(store) = &self.store else { return Ok(None) };
        store.file(&self.key, digest).await
    }

    async fn holds(&self, digest: &str) -> Result<bool, Failure> {
        let Some(store) = &self.store else { return Ok(false) };
        store.holds_file(&self.key, digest).await
    }
}

fn explain_short_id() {
    static EXPLAINED: Once = Once::new();
    EXPLAINED.call_once(|| {
        tracing::warn!(
            "Session state and A2UI history are not kept under an id of fewer than {MIN_PRIVATE_ID_CHARS} characters, \
             which strangers may share. Use a random id such as a UUID, add `auth:`, or add `sessions: {{}}` to the YAML."
        );
    });
}

/// What the run needs to begin.
pub struct Beginning {
    pub transcript: Vec<Arc<Message>>,
    pub session_state: Value,
    pub refused_click: Option<Failure>,
}

/// What the run will add to its thread, besides the answer.
pub struct Turn {
    pub access: Arc<ThreadAccess>,
    change: Change,
    /// The last user message, which steps screen.
    prompt: Option<Arc<Message>>,
    /// An earlier run ended before its steps had passed that message.
    was_withheld: bool,
    stored_state: Option<String>,
    stored_interrupts: Option<String>,
}

/// Loads the thread and merges the request's messages into it.
pub async fn begin(
    store: Option<&Arc<dyn Store>>,
    key: &ThreadKey,
    request: &mut RunRequest,
    sessions_configured: bool,
) -> Result<(Turn, Beginning), Failure> {
    let store = store.filter(|_| request.memory != Memory::None);
    let Thread { messages: stored, mut records } = match store {
        Some(store) => store.load(key).await?,
        None => Thread::default(),
    };
    let stores_state = is_private(key) || sessions_configured;
    let is_session = request.memory == Memory::Session;
    let sent = std::mem::take(&mut request.messages);
    let Merged { mut transcript, removed, mut added } = if is_private(key) || (is_session && stores_state) {
        merge(&stored, sent, request.carries_on())
    } else {
        if is_session && !stored.is_empty() {
            explain_short_id();
        }
        merge_unseen(&stored, sent)
    };
    let was_withheld = last_prompt(&transcript).is_some_and(|prompt| prompt.screening.is_unfinished);
    if let Some(prompt) = transcript.last_mut().filter(|last| !last.screening.is_empty() && !request.carries_on()) {
        // It is being answered afresh.
        Arc::make_mut(prompt).screening = Screening::default();
    }
    let title = added.iter().find(|message| message.role == Role::User).map(|first| title_of(first));
    let refused_click = request.action.as_ref().and_then(|action| action.check(&stored).err());
    if let Some(action) = &request.action {
        let click = Message { is_action: true, ..Message::of_text(new_id(), Role::User, action.body().to_string()) };
        transcript.push(Arc::new(click));
        // An agent would read a stored one in the next turn as a click that the user could make.
        added.extend(transcript.last().filter(|_| refused_click.is_none()).cloned());
    }
    let session_state = records.get(names::SESSION_STATE).filter(|_| stores_state);
    let session_state = session_state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
    let access = ThreadAccess { store: store.cloned(), key: key.clone(), stores_state, scratch: Default::default() };
    let turn = Turn {
        access: Arc::new(access),
        change: Change {
            continues: !stored.is_empty(),
            remove: removed,
            messages: added,
            title,
            agent: request.agent.to_string(),
            ..Change::default()
        },
        prompt: last_prompt(&transcript).filter(|_| refused_click.is_none()).cloned(),
        was_withheld,
        stored_state: records.remove(SHARED_STATE),
        stored_interrupts: records.remove(INTERRUPTS),
    };
    Ok((turn, Beginning { transcript, session_state, refused_click }))
}

fn last_prompt(transcript: &[Arc<Message>]) -> Option<&Arc<Message>> {
    transcript.iter().rfind(|message| message.role == Role::User)
}

fn title_of(message: &Message) -> String {
    let text = message.parts.iter().find_map(|part| part.as_text().or_else(|| part.as_file()?.name.as_deref()));
    let line = text.unwrap_or_default().trim_start().chars().take_while(|&character| character != '\n');
    line.take(MAX_TITLE_CHARS).collect::<String>().trim_end().to_owned()
}

impl Turn {
    /// The request's messages that the thread did not have.
    pub fn added(&self) -> &[Arc<Message>] {
        &self.change.messages
    }

    pub async fn commit(
        self,
        answer: Vec<Message>,
        screening: Screening,
        state: Option<&Value>,
        outcome: &Outcome,
    ) -> Result<(), Failure> {
        let Turn { access, mut change, prompt, was_withheld, stored_state, stored_interrupts } = self;
        let Some(store) = &access.store else { return Ok(()) };
        // A run that failed may not have reached the steps at all.
        let has_passed = was_withheld && matches!(outcome, Outcome::Success(_) | Outcome::Interrupted(_));
        if let Some(prompt) = prompt.filter(|_| has_passed || !screening.is_empty()) {
            let rewritten = Arc::new(Message { screening, ..Message::clone(&prompt) });
            match change.messages.iter_mut().rfind(|message| message.id == prompt.id) {
                Some(added) => *added = rewritten,
                None => change.messages.insert(0, rewritten),
            }
        }
        change.messages.extend(answer.into_iter().map(Arc::new));
        if let Some(state) = state {
            let is_empty = state.as_object().is_some_and(|fields| fields.is_empty());
            set_if_changed(&mut change, SHARED_STATE, stored_state, (!is_empty).then(|| state.to_string()));
        }
        let interrupts = if let Outcome::Interrupted(open) = outcome { serde_json::to_string(open).ok() } else { None };
        set_if_changed(&mut change, INTERRUPTS, stored_interrupts, interrupts);
        store.commit(&access.key, change).await
    }
}

fn set_if_changed(change: &mut Change, name: &str, stored: Option<String>, next: Option<String>) {
    if stored != next {
        change.records.push((name.to_owned(), next));
    }
}
