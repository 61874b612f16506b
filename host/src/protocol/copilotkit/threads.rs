//! The thread routes behind `useThreads`.

use helix_exchange::{Code, Failure};
use serde_json::{Value, json};

use crate::protocol::history::History;
use crate::protocol::{Call, agui};
use crate::run::is_private;
use crate::session::{Store, ThreadEdit, ThreadInfo, ThreadQuery};

/// More than a sidebar shows, and it bounds a page of the list.
const MAX_NAME_CHARS: usize = 256;

pub enum ThreadAction {
    Messages,
    Events,
    State,
    Edit(ThreadEdit),
    Delete,
}

pub async fn list(call: &Call, query: &ThreadQuery) -> Result<Value, Failure> {
    let nobody =
        || Failure::new(Code::Denied, "Threads are listed only for a caller, and this endpoint has no `auth`.");
    let owner = &call.caller.as_ref().ok_or_else(nobody)?.owner;
    let page = store(call)?.threads(owner, query).await?;
    Ok(json!({ "threads": page.threads.iter().map(describe).collect::<Vec<_>>(), "nextCursor": page.next }))
}

pub async fn act(call: &Call, thread_id: &str, action: ThreadAction) -> Result<Value, Failure> {
    let (runs, key) = (&call.route.runs, call.thread_key(thread_id));
    let unknown = || Failure::new(Code::NotFound, "There is no such thread.");
    Ok(match action {
        ThreadAction::Messages => {
            Value::from_iter([("messages", agui::messages(&History::load(call, thread_id).await?))])
        }
        ThreadAction::Events => {
            Value::from_iter([("events", agui::replay(History::load(call, thread_id).await?, thread_id, None))])
        }
        ThreadAction::State => json!({ "state": runs.view(&key).await?.state }),
        ThreadAction::Edit(_) if !is_private(&key) => return Err(unknown()),
        ThreadAction::Edit(edit) => {
            if edit.title.as_ref().is_some_and(|name| name.chars().count() > MAX_NAME_CHARS) {
                return Err(Failure::bad_request(format!("A name may have at most {MAX_NAME_CHARS} characters.")));
            }
            describe(&store(call)?.edit(&key, edit).await?.ok_or_else(unknown)?)
        }
        ThreadAction::Delete => runs.delete(&key).await?.then(|| json!({ "deleted": true })).ok_or_else(unknown)?,
    })
}

fn store(call: &Call) -> Result<&dyn Store, Failure> {
    let store = call.route.runs.store().map(AsRef::as_ref);
    store.ok_or_else(|| Failure::new(Code::NotFound, "This host keeps no threads."))
}

fn describe(thread: &ThreadInfo) -> Value {
    // Clients sort by these as text, so they all have one length.
    let time = |time| humantime::format_rfc3339_millis(time).to_string();
    json!({
        "id": thread.key.id,
        "name": thread.title,
        "agentId": thread.agent,
        "archived": thread.archived,
        "createdAt": time(thread.created),
        "updatedAt": time(thread.updated),
    })
}
