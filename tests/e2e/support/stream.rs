//! Reading event streams as a client would.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::PATIENCE;

/// A new client, since a pooled connection must not outlive the test's runtime.
pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).read_timeout(PATIENCE).build().unwrap()
}

/// `content` is text or a list of parts.
pub fn user(id: &str, content: impl Into<Value>) -> Value {
    json!({ "id": id, "role": "user", "content": content.into() })
}

pub fn run_input(thread_id: &str, messages: &[Value]) -> Value {
    json!({
        "threadId": thread_id, "runId": uuid::Uuid::new_v4().to_string(), "messages": messages,
        "state": {}, "tools": [], "context": [], "forwardedProps": {},
    })
}

/// An open SSE response of any protocol. Dropping it hangs up.
pub struct Stream {
    response: reqwest::Response,
    /// All the bytes so far.
    pub raw: Vec<u8>,
    parsed: usize,
    /// The JSON of each event that `next` has given.
    pub seen: Vec<Value>,
    pub last_event_id: Option<String>,
}

impl Stream {
    pub async fn new(response: reqwest::Response) -> Stream {
        assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Stream { response, raw: Vec::new(), parsed: 0, seen: Vec::new(), last_event_id: None }
    }

    /// The next event's JSON. Comments and `[DONE]` are skipped.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.raw[self.parsed..]) {
                let line = std::str::from_utf8(&self.raw[self.parsed..][..length]).unwrap();
                self.parsed += length + 1;
                if let Some(id) = line.strip_prefix("id: ") {
                    self.last_event_id = Some(id.into());
                } else if let Some(data) = line.strip_prefix("data: ").filter(|data| *data != "[DONE]") {
                    self.seen.push(serde_json::from_str(data).unwrap());
                    return self.seen.last().cloned();
                }
            }
            self.raw.extend(self.response.chunk().await.unwrap()?);
        }
    }

    /// Reads up to the next event with this `type`.
    pub async fn until(&mut self, kind: &str) -> Value {
        loop {
            match self.next().await {
                Some(event) if event["type"] == kind => return event,
                Some(_) => {}
                None => panic!("the stream ended with no {kind}: {:?}", self.seen),
            }
        }
    }

    /// Every event, from the first to the end of the stream.
    pub async fn all(&mut self) -> Vec<Value> {
        while self.next().await.is_some() {}
        self.seen.clone()
    }

    /// Reads an AG-UI run to its end, and checks that it was well-formed.
    pub async fn finish(mut self) -> Events {
        Events::checked(self.all().await)
    }
}

/// One AG-UI run.
#[derive(Debug)]
pub struct Events(pub Vec<Value>);

impl Events {
    /// Holds the run to the client's ordering rules, and to one last event.
    pub fn checked(events: Vec<Value>) -> Events {
        let events = Events(events);
        let types = events.types();
        assert_eq!(types.first(), Some(&"RUN_STARTED"), "{events:?}");
        let ends: Vec<_> = (0..types.len()).filter(|&at| matches!(types[at], "RUN_FINISHED" | "RUN_ERROR")).collect();
        assert_eq!(ends, [types.len() - 1], "{types:?}");
        let mut open = HashSet::new();
        for (event, kind) in events.0.iter().zip(types) {
            let is_free_form = |key: &str| matches!(key, "value" | "snapshot");
            assert!(event.as_object().unwrap().iter().all(|(key, it)| !it.is_null() || is_free_form(key)), "{event}");
            let (subject, phase) = kind.rsplit_once('_').unwrap_or_default();
            let id = (subject, ["toolCallId", "messageId", "stepName"].iter().find_map(|key| event[key].as_str()));
            match phase {
                _ if subject == "RUN" => {}
                "START" | "STARTED" => assert!(open.insert(id), "started twice: {event}"),
                "CONTENT" | "ARGS" => {
                    assert!(open.contains(&id) && event["delta"] != "", "not open, or empty: {event}")
                }
                "END" | "FINISHED" => assert!(open.remove(&id), "not open: {event}"),
                _ => {}
            }
        }
        assert!(open.is_empty(), "left open: {open:?}");
        events
    }

    pub fn types(&self) -> Vec<&str> {
        self.0.iter().map(|event| event["type"].as_str().unwrap()).collect()
    }

    pub fn of(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter(|event| event["type"] == kind).collect()
    }

    pub fn deltas(&self) -> Vec<&str> {
        self.of("TEXT_MESSAGE_CONTENT").iter().map(|event| event["delta"].as_str().unwrap()).collect()
    }

    pub fn last(&self) -> &Value {
        self.0.last().unwrap()
    }

    /// The text of a run that finished.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!(self.last()["type"], "RUN_FINISHED", "{}", self.last());
        self.deltas().concat()
    }

    /// That text, as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The code and message of a run that failed.
    #[track_caller]
    pub fn error(&self) -> (&str, &str) {
        assert_eq!(self.last()["type"], "RUN_ERROR", "{self:?}");
        (self.last()["code"].as_str().unwrap(), self.last()["message"].as_str().unwrap())
    }

    /// The answer as a client would send it back in the next turn.
    pub fn as_message(&self) -> Value {
        json!({ "id": self.of("TEXT_MESSAGE_START")[0]["messageId"], "role": "assistant", "content": self.text() })
    }
}
