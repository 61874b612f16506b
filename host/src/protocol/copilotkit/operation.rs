//! CopilotKit's calls, read alike from a REST request and from an envelope.

use helix_exchange::Failure;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::threads::ThreadAction;
use crate::protocol::{agui, bad_json, not_found};
use crate::run::RunRequest;
use crate::session::{ThreadEdit, ThreadQuery};

pub enum Operation {
    Info,
    /// With the agent's id.
    Run(String, Box<RunRequest>),
    /// With the agent's id.
    Connect(String, Connect),
    Stop {
        agent_id: String,
        thread_id: String,
        run_id: Option<String>,
    },
    ListThreads(ThreadQuery),
    /// With the thread's id.
    OnThread(String, ThreadAction),
    /// With the methods that the path takes.
    WrongMethod(&'static str),
}

/// All that counts of a connect's `RunAgentInput`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connect {
    pub thread_id: String,
    pub run_id: Option<String>,
    pub protocol_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stop {
    run_id: Option<String>,
}

#[derive(Deserialize)]
struct Edit {
    name: Option<String>,
    archived: Option<bool>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    method: String,
    params: Option<Params>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    agent_id: Option<String>,
    thread_id: Option<String>,
    path: Option<String>,
    http_method: Option<String>,
}

pub fn open_envelope(envelope: &[u8]) -> Result<Operation, Failure> {
    let Envelope { method, params, body } = serde_json::from_slice(envelope).map_err(bad_json)?;
    let Params { agent_id, thread_id, path, http_method } = params.unwrap_or_default();
    let body = body.map_or("", RawValue::get).as_bytes();
    let needed = |value: Option<String>, name| {
        value.ok_or_else(|| Failure::bad_request(format!("The envelope has no `params.{name}`.")))
    };
    match &*method {
        "info" => Ok(Operation::Info),
        "agent/run" => Operation::run(needed(agent_id, "agentId")?, body),
        "agent/connect" => Ok(Operation::Connect(needed(agent_id, "agentId")?, read(body)?)),
        "agent/stop" => Operation::stop(needed(agent_id, "agentId")?, needed(thread_id, "threadId")?, body),
        "resource/request" => {
            let target = needed(path, "path")?;
            let (path, query) = target.split_once('?').unwrap_or((&target, ""));
            Operation::at(&needed(http_method, "httpMethod")?, path.trim_matches('/'), query, body)
        }
        _ => Err(Failure::bad_request(
            "The envelope's `method` must be info, agent/run, agent/connect, agent/stop or resource/request.",
        )),
    }
}

impl Operation {
    pub(super) fn at(method: &str, path: &str, query: &str, body: &[u8]) -> Result<Operation, Failure> {
        let segments = segments(path)?;
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let on_thread = |id: &str, action| Operation::OnThread(id.to_owned(), action);
        Ok(match (method, &segments[..]) {
            ("GET", ["info"]) => Operation::Info,
            ("POST", &["agent", id, "run"]) => Operation::run(id.into(), body)?,
            ("POST", &["agent", id, "connect"]) => Operation::Connect(id.into(), read(body)?),
            ("POST", &["agent", id, "stop", thread_id]) => Operation::stop(id.into(), thread_id.into(), body)?,
            ("GET", ["threads"]) => Operation::ListThreads(thread_query(query)?),
            ("GET", ["threads", id, "messages"]) => on_thread(id, ThreadAction::Messages),
            ("GET", ["threads", id, "events"]) => on_thread(id, ThreadAction::Events),
            ("GET", ["threads", id, "state"]) => on_thread(id, ThreadAction::State),
            ("DELETE", ["threads", id]) => on_thread(id, ThreadAction::Delete),
            ("PATCH", ["threads", id]) => {
                let Edit { name, archived } = read(body)?;
                on_thread(id, ThreadAction::Edit(ThreadEdit { title: name, archived }))
            }
            ("POST", ["threads", id, "archive"]) => {
                on_thread(id, ThreadAction::Edit(ThreadEdit { title: None, archived: Some(true) }))
            }
            (_, ["info" | "threads"] | ["threads", _, "messages" | "events" | "state"]) => {
                Operation::WrongMethod("GET, OPTIONS")
            }
            (_, ["agent", _, "run" | "connect"] | ["agent", _, "stop", _] | ["threads", _, "archive"]) => {
                Operation::WrongMethod("POST, OPTIONS")
            }
            (_, ["threads", _]) => Operation::WrongMethod("PATCH, DELETE, OPTIONS"),
            _ => return Err(not_found()),
        })
    }

    fn run(agent_id: String, body: &[u8]) -> Result<Operation, Failure> {
        Ok(Operation::Run(agent_id, Box::new(agui::decode(body)?)))
    }

    fn stop(agent_id: String, thread_id: String, body: &[u8]) -> Result<Operation, Failure> {
        Ok(Operation::Stop { agent_id, thread_id, run_id: read::<Stop>(body)?.run_id })
    }
}

/// A path's segments, decoded.
pub fn segments(path: &str) -> Result<Vec<String>, Failure> {
    let decode = |segment| percent_decode_str(segment).decode_utf8().map(String::from).map_err(|_| not_found());
    // No route has more than four, so a fifth need not be split.
    path.splitn(5, '/').map(decode).collect()
}

/// No body counts as `{}`.
fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(bad_json)
}

fn thread_query(query: &str) -> Result<ThreadQuery, Failure> {
    let mut asked = ThreadQuery::default();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match &*name {
            "agentId" => asked.agent = Some(value.into()),
            "includeArchived" => asked.include_archived = value == "true",
            "cursor" => asked.cursor = Some(value.into()),
            "limit" => {
                asked.limit = Some(value.parse().map_err(|_| Failure::bad_request("`limit` must be a whole number."))?);
            }
            _ => {}
        }
    }
    Ok(asked)
}
