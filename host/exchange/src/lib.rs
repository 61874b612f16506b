//! What goes into a pipeline, what comes out, and what it may call.
//!
//! Everything else in the host imports this crate, and it imports none of them.

mod capabilities;
mod chunk;
mod event;
mod exchange;
mod failure;
mod message;
pub mod names;
mod one_line;
pub mod pipe;
mod reply;
mod scope;
mod session;
mod state;
mod transcript;

pub use capabilities::{Capabilities, ChatRequest, NoCapabilities, RouteRequest, StopReason, Tool, Turn};
pub use chunk::{Chunk, Drawing, Interrupt, SharedSink, Sink};
pub use event::{Drawn, Ending, Event, Outcome};
pub use exchange::{Body, Exchange};
pub use failure::{Code, Failure};
pub use message::{Blob, Card, File, Message, Part, Rewrite, Role, Screening, Source, ToolCall, ToolResult};
pub use one_line::OneLine;
pub use reply::{PendingTurn, Reply};
pub use scope::{Answer, Budget, Caller, RunScope, Usage};
pub use session::{ScratchSession, Session};
pub use state::apply_patch;
pub use transcript::Transcript;

/// An unguessable id for a thread, run or message.
pub fn new_id() -> String {
    let mut text = uuid::Uuid::encode_buffer();
    uuid::Uuid::new_v4().hyphenated().encode_lower(&mut text).to_owned()
}
