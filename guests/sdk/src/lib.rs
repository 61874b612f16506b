//! Write a helix-wasm-host pipeline as one async function.
//!
//! ```
//! use helix::{Exchange, Output};
//!
//! #[helix::pipeline]
//! async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
//!     out.text(format!("You said: {}", exchange.text())).await
//! }
//! ```
//!
//! `cargo test` runs it natively, against the fake host in [`testing`].
//!
//! A component imports only the modules that it calls, and so needs only their grants.

#[doc(hidden)]
pub mod bindings;
mod chunk;
mod error;
mod exchange;
pub mod files;
mod host;
pub mod http;
pub mod log;
pub mod model;
mod outbox;
mod output;
#[doc(hidden)]
pub mod raw;
mod reply;
pub mod routes;
pub mod session;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
#[cfg(feature = "tool")]
mod tool;
pub mod tools;
pub mod transcript;

pub use bindings::data::{
    AssistantMessage, Body, Exchange, Identity, Interrupt, Media, Message, Part, ToolCall, ToolDescription, ToolResult,
};
pub use chunk::Chunk;
pub use error::{Error, Result};
pub use helix_a2ui as a2ui;
pub use helix_sdk_macro::pipeline;
pub use output::Output;
pub use reply::Reply;
pub use serde_json::{Value, json};
#[cfg(feature = "tool")]
pub use tool::describe;

/// Waits, while output and other calls go on. `std::thread::sleep` would hold them up.
pub async fn sleep(duration: std::time::Duration) {
    host::sleep(duration).await;
}

/// What `#[helix::pipeline]` expands to.
#[doc(hidden)]
pub mod __private {
    pub use crate::bindings::{self, Guest};
    pub use crate::host::{Chunks, start};
}
