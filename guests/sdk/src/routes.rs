//! Workflows, agents and other pipelines. Needs `allow.routes`.
//!
//! ```
//! use helix::routes::{self, Request};
//!
//! #[helix::pipeline]
//! async fn run(_: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
//!     let order = routes::call(&Request::new("direct://lookup", helix::json!({ "id": 7 }))).text().await?;
//!     helix::log::info(order);
//!     out.relay(routes::call(&Request::forward("agent://helper"))).await
//! }
//! ```

pub use crate::bindings::routes::Request;

use crate::{Body, Reply, host};

/// Starts a call.
pub fn call(request: &Request) -> Reply {
    Reply::new(host::routes::call(request))
}

impl Request {
    /// Gives `target` this body, and none of the conversation.
    pub fn new(target: impl Into<String>, body: impl Into<Body>) -> Self {
        Request { target: target.into(), body: Some(body.into()), headers: Vec::new(), with_transcript: false }
    }

    /// Gives `target` this exchange's body and the conversation.
    pub fn forward(target: impl Into<String>) -> Self {
        Request { target: target.into(), body: None, headers: Vec::new(), with_transcript: true }
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}
