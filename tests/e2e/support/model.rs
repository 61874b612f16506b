//! A scripted model server that keeps the requests it gets.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use futures::StreamExt;
use http::{HeaderMap, Uri};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

/// One reply, built step by step. The helpers write OpenAI's format; `raw` writes any other.
#[derive(Default)]
pub struct Script {
    status: Option<u16>,
    headers: Vec<(String, String)>,
    steps: Vec<Step>,
    calls: usize,
}

enum Step {
    Send(String),
    Wait(Duration),
    Gate(Arc<Semaphore>),
    Cut,
}

impl Script {
    pub fn new() -> Script {
        Script::default()
    }

    /// A whole answer.
    pub fn says<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Script {
        tokens.into_iter().fold(Script::new(), Script::token).finish()
    }

    pub fn status(status: u16, body: &Value) -> Script {
        Script { status: Some(status), ..Script::new() }.raw(body.to_string())
    }

    pub fn header(mut self, name: &str, value: &str) -> Script {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn raw(self, text: impl Into<String>) -> Script {
        self.step(Step::Send(text.into()))
    }

    pub fn data(self, event: Value) -> Script {
        self.raw(format!("data: {event}\n\n"))
    }

    pub fn delta(self, delta: Value) -> Script {
        self.data(json!({ "choices": [{ "index": 0, "delta": delta }] }))
    }

    pub fn token(self, text: &str) -> Script {
        self.delta(json!({ "content": text }))
    }

    pub fn tool_call(mut self, id: &str, name: &str, arguments: Value) -> Script {
        let call =
            json!({ "index": self.calls, "id": id, "function": { "name": name, "arguments": arguments.to_string() } });
        self.calls += 1;
        self.delta(json!({ "tool_calls": [call] }))
    }

    /// Ends the reply, with a usage of 7 tokens in and 3 out.
    pub fn finish(self) -> Script {
        let reason = if self.calls > 0 { "tool_calls" } else { "stop" };
        self.data(json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] }))
            .data(json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10 } }))
            .raw("data: [DONE]\n\n")
    }

    pub fn wait(self, time: Duration) -> Script {
        self.step(Step::Wait(time))
    }

    /// Waits until the test adds a permit.
    pub fn gate(self, gate: &Arc<Semaphore>) -> Script {
        self.step(Step::Gate(gate.clone()))
    }

    /// Says no more, and keeps the connection open.
    pub fn hang(self) -> Script {
        self.gate(&Arc::new(Semaphore::new(0)))
    }

    /// Breaks the connection, once what came before has been sent.
    pub fn cut(self) -> Script {
        self.wait(Duration::from_millis(50)).step(Step::Cut)
    }

    fn step(mut self, step: Step) -> Script {
        self.steps.push(step);
        self
    }

    fn play(self, open: Open) -> Response {
        let frames = futures::stream::iter(self.steps).then(move |step| {
            let _open = &open;
            async {
                match step {
                    Step::Send(text) => return Ok(text),
                    Step::Wait(time) => tokio::time::sleep(time).await,
                    Step::Gate(gate) => gate.acquire().await.unwrap().forget(),
                    Step::Cut => return Err(std::io::Error::other("cut")),
                }
                Ok(String::new())
            }
        });
        let content_type = if self.status.is_some() { "application/json" } else { "text/event-stream" };
        let response = Response::builder().status(self.status.unwrap_or(200)).header("content-type", content_type);
        let response = self.headers.iter().fold(response, |response, (name, value)| response.header(name, value));
        response.body(Body::from_stream(frames)).unwrap()
    }
}

#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct ScriptedModel {
    /// Ends in `/v1`. Any path is answered.
    pub base_url: String,
    requests: Arc<Mutex<Vec<ModelRequest>>>,
    open: Arc<AtomicUsize>,
}

/// Counts a reply until it is finished or its reader hangs up.
struct Open(Arc<AtomicUsize>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl ScriptedModel {
    /// `script` gets each request's body.
    pub async fn start(script: impl Fn(&Value) -> Script + Send + Sync + 'static) -> ScriptedModel {
        let (requests, open) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicUsize::new(0)));
        let shared = Arc::new((requests.clone(), open.clone(), script));
        let answer = move |uri: Uri, headers: HeaderMap, axum::Json(body): axum::Json<Value>| async move {
            let (requests, open, script) = &*shared;
            let script = script(&body);
            open.fetch_add(1, Ordering::SeqCst);
            requests.lock().unwrap().push(ModelRequest { uri, headers, body });
            script.play(Open(open.clone()))
        };
        let origin = super::serve(axum::Router::new().fallback(answer)).await;
        ScriptedModel { base_url: format!("{origin}/v1"), requests, open }
    }

    /// Plays the scripts in order, one for each request.
    pub async fn playing(scripts: impl IntoIterator<Item = Script>) -> ScriptedModel {
        let scripts = Mutex::new(Vec::from_iter(scripts).into_iter());
        let none_left = || Script::status(400, &json!({ "error": { "message": "no script is left" } }));
        ScriptedModel::start(move |_| scripts.lock().unwrap().next().unwrap_or_else(none_left)).await
    }

    /// Always gives this answer.
    pub async fn saying(tokens: &'static [&'static str]) -> ScriptedModel {
        ScriptedModel::start(|_| Script::says(tokens.iter().copied())).await
    }

    pub fn requests(&self) -> Vec<ModelRequest> {
        self.requests.lock().unwrap().clone()
    }

    /// The last request's messages, each as `role: content`.
    pub fn last_messages(&self) -> Vec<String> {
        let request = self.requests().pop().expect("the model was not called");
        let line = |message: &Value| {
            let content = message["content"].as_str().map_or_else(|| message["content"].to_string(), Into::into);
            format!("{}: {content}", message["role"].as_str().unwrap())
        };
        request.body["messages"].as_array().unwrap().iter().map(line).collect()
    }

    /// Replies that are still being sent.
    pub fn open_replies(&self) -> usize {
        self.open.load(Ordering::SeqCst)
    }
}
