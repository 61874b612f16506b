//! A fake host, for testing a pipeline with plain `cargo test`.
//!
//! ```
//! use helix::model::{self, Request};
//! use helix::testing::{Host, Script};
//!
//! #[helix::pipeline]
//! async fn translate(exchange: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
//!     out.relay(model::stream(&Request::prompt(exchange.text()).system("Translate into French."))).await
//! }
//!
//! let outcome = Host::new().model(|_| Script::tokens(["Bon", "jour"])).run(translate, "Hello");
//! assert_eq!(outcome.text(), "Bonjour");
//! assert_eq!(outcome.model_requests[0].system.as_deref(), Some("Translate into French."));
//! ```
//!
//! A model, route or HTTP server that the test does not supply is `denied`, as one without a grant would be.
//! [`sleep`](crate::sleep) takes no real time.

pub(crate) mod clock;
mod exchange;
mod outcome;
mod script;

use std::cell::RefCell;
use std::collections::HashMap;

pub use outcome::Outcome;
pub use script::Script;

use crate::model::Tool;
use crate::{Body, Exchange, Media, Message, Output, Part, Result, ToolCall, Value, http, model, outbox, routes};

type Handler<Request, Response = Script> = Box<dyn FnMut(&Request) -> Response>;

/// Stands in for all that a pipeline can call. Session state and files last from one run to the next.
#[derive(Default)]
pub struct Host {
    pub(crate) model: Option<Handler<model::Request>>,
    pub(crate) routes: HashMap<String, Handler<routes::Request>>,
    pub(crate) tools: Vec<(Tool, Handler<ToolCall>)>,
    pub(crate) answered: Vec<ToolCall>,
    pub(crate) http: Option<Handler<http::Request, http::Response>>,
    pub(crate) files: Vec<Vec<u8>>,
    history: Vec<Message>,
    /// `helix.session.state`, to set before a run or check after it.
    pub session: Value,
}

impl Host {
    /// A host that grants nothing.
    pub fn new() -> Self {
        Host::default()
    }

    /// Answers every model call.
    pub fn model<S: Into<Script>>(self, mut answer: impl FnMut(&model::Request) -> S + 'static) -> Self {
        Host { model: Some(Box::new(move |request| answer(request).into())), ..self }
    }

    /// Answers calls to one target, such as `direct://lookup`.
    pub fn route<S: Into<Script>>(
        mut self,
        target: &str,
        mut answer: impl FnMut(&routes::Request) -> S + 'static,
    ) -> Self {
        self.routes.insert(target.to_owned(), Box::new(move |request| answer(request).into()));
        self
    }

    /// Offers a tool. Most answer with [`Script::tool_result`].
    pub fn tool(mut self, name: &str, answer: impl FnMut(&ToolCall) -> Script + 'static) -> Self {
        let parameters = r#"{"type":"object"}"#.to_owned();
        self.tools.push((Tool { name: name.to_owned(), description: String::new(), parameters }, Box::new(answer)));
        self
    }

    /// Has the user answer the approval of these calls, before the next run.
    pub fn answered(self, calls: Vec<ToolCall>) -> Self {
        Host { answered: calls, ..self }
    }

    /// Answers every HTTP request, with an [`http::Response::new`].
    pub fn http(self, answer: impl FnMut(&http::Request) -> http::Response + 'static) -> Self {
        Host { http: Some(Box::new(answer)), ..self }
    }

    /// Sets the messages that come before each run's own in the transcript.
    pub fn history(self, history: Vec<Message>) -> Self {
        Host { history, ..self }
    }

    /// Stores a file, to put in a body.
    pub fn file(&mut self, media_type: &str, bytes: &[u8], name: Option<&str>) -> Media {
        let id = self.files.len() as u32;
        self.files.push(bytes.to_vec());
        Media { id, media_type: media_type.to_owned(), name: name.map(str::to_owned), size: bytes.len() as u32 }
    }

    /// Runs a pipeline to its end, on an [`Exchange`] or on just a body.
    pub fn run(
        &mut self,
        pipeline: impl AsyncFnOnce(Exchange, &Output) -> Result<()>,
        exchange: impl Into<Exchange>,
    ) -> Outcome {
        let exchange = exchange.into();
        let mut transcript = self.history.clone();
        transcript.push(Message::User(match exchange.body.clone() {
            Body::Text(text) | Body::Json(text) => vec![Part::Text(text)],
            Body::Parts(parts) => parts,
        }));
        RUN.set(Some(Run { host: std::mem::take(self), transcript, outcome: Outcome::default() }));
        clock::block_on(outbox::drive(exchange, pipeline, async |batch| with_run(|run| run.outcome.receive(batch))));
        let run = RUN.take().expect("runs do not nest");
        *self = run.host;
        run.outcome
    }
}

pub(crate) struct Run {
    pub(crate) host: Host,
    pub(crate) transcript: Vec<Message>,
    pub(crate) outcome: Outcome,
}

thread_local! {
    static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

pub(crate) fn try_with_run<T>(act: impl FnOnce(&mut Run) -> T) -> Option<T> {
    RUN.with_borrow_mut(|run| run.as_mut().map(act))
}

pub(crate) fn with_run<T>(act: impl FnOnce(&mut Run) -> T) -> T {
    try_with_run(act).expect("outside WebAssembly, the host can be called only within `helix::testing::Host::run`")
}
