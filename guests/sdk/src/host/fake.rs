//! The imports of a native build, answered by the [`testing::Host`](crate::testing::Host) that is running.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::bindings::data::{Chunk as Wire, Failure};
pub use crate::testing::clock::sleep;
use crate::testing::{Script, with_run};
use crate::{Error, Exchange, Output, Result};

pub enum Item {
    Chunk(Wire),
    Relay(Reply),
}

impl From<Wire> for Item {
    fn from(chunk: Wire) -> Self {
        Item::Chunk(chunk)
    }
}

pub struct Reply(pub(crate) RefCell<VecDeque<Wire>>);

impl Reply {
    /// One chunk a batch: the worst case for code that looks across tokens.
    pub async fn read(&self) -> Vec<Wire> {
        self.0.borrow_mut().pop_front().into_iter().collect()
    }
}

impl From<Script> for Reply {
    fn from(script: Script) -> Self {
        let last = script.error.map_or(Wire::Done, |error| Wire::Error(error.to_failure()));
        Reply(RefCell::new(script.chunks.into_iter().map(crate::Chunk::into_wire).chain([last]).collect()))
    }
}

/// Lets `#[helix::pipeline]` check a function's type in a native build too.
pub fn start(_: Exchange, _: impl AsyncFnOnce(Exchange, &Output) -> Result<()> + 'static) -> super::Chunks {
    unreachable!("a native build exports nothing")
}

fn unscripted(what: &str) -> Script {
    Script::default().then_fail(Error::new(format!("The test host has no {what}.")).with_code("denied"))
}

pub mod model {
    use super::*;
    use crate::model::{Request, Turn};

    pub fn chat(request: &Request) -> (Reply, std::future::Ready<Result<Turn, Failure>>) {
        let script = with_run(|run| {
            run.outcome.model_requests.push(request.clone());
            run.host.model.as_mut().map_or_else(|| unscripted("model"), |model| model(request))
        });
        let turn = script.turn().map_err(|error| error.to_failure());
        (script.into(), std::future::ready(turn))
    }
}

pub mod routes {
    use super::*;
    use crate::routes::Request;

    pub fn call(request: &Request) -> Reply {
        with_run(|run| {
            run.outcome.route_requests.push(request.clone());
            let route = run.host.routes.get_mut(&request.target);
            route.map_or_else(|| unscripted(&format!("route {}", request.target)), |route| route(request)).into()
        })
    }
}

pub mod tools {
    use super::*;
    use crate::ToolCall;
    use crate::model::Tool;

    pub async fn available() -> Result<Vec<Tool>, Failure> {
        Ok(with_run(|run| run.host.tools.iter().map(|(tool, _)| tool.clone()).collect()))
    }

    pub fn call(call: &ToolCall) -> Reply {
        with_run(|run| {
            run.outcome.tool_calls.push(call.clone());
            let tool = run.host.tools.iter_mut().find(|(tool, _)| tool.name == call.name);
            let unknown = || Script::tool_result(call, Err(Error::new(format!("There is no tool {}.", call.name))));
            tool.map_or_else(unknown, |(_, tool)| tool(call)).into()
        })
    }

    pub async fn answered() -> Result<Vec<ToolCall>, Failure> {
        Ok(with_run(|run| std::mem::take(&mut run.host.answered)))
    }
}

pub mod session {
    use super::*;

    pub async fn get() -> Result<String, Failure> {
        let state = with_run(|run| run.host.session.to_string());
        // As with a real store, other work goes on before the caller can write.
        sleep(std::time::Duration::from_nanos(1)).await;
        Ok(state)
    }

    pub async fn compare_and_set(expected: String, next: String) -> Result<bool, Failure> {
        let [expected, next]: [crate::Value; 2] =
            [expected, next].map(|json| json.parse().expect("the SDK writes JSON"));
        Ok(with_run(|run| (run.host.session == expected).then(|| run.host.session = next).is_some()))
    }
}

pub mod transcript {
    pub fn messages() -> Vec<crate::Message> {
        super::with_run(|run| run.transcript.clone())
    }
}

pub mod files {
    use super::with_run;

    pub fn read(id: u32, offset: u32, length: u32) -> Vec<u8> {
        with_run(|run| {
            run.host.files[id as usize].iter().skip(offset as usize).take(length as usize).copied().collect()
        })
    }

    pub fn create(media_type: &str, name: Option<&str>, bytes: &[u8]) -> crate::Media {
        with_run(|run| run.host.file(media_type, bytes, name))
    }
}

pub mod log {
    use crate::log::Level;

    pub fn write(level: Level, message: &str) {
        eprintln!("{level:?}: {message}");
        crate::testing::try_with_run(|run| run.outcome.logs.push((level, message.to_owned())));
    }
}

pub mod http {
    use super::*;
    use crate::http::{Request, Response};

    pub struct Body(Option<Vec<u8>>);

    impl Body {
        pub async fn read(&mut self) -> Result<Option<Vec<u8>>> {
            Ok(self.0.take())
        }
    }

    impl Response {
        /// A response for a test's server to give.
        pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
            Response { status, headers: Vec::new(), body: Body(Some(body.into())) }
        }
    }

    pub async fn send(request: Request) -> Result<Response> {
        with_run(|run| {
            let response = run.host.http.as_mut().map(|server| server(&request));
            run.outcome.http_requests.push(request);
            response.ok_or_else(crate::http::denied)
        })
    }
}
