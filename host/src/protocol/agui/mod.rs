//! AG-UI: a `RunAgentInput` in, events out.

mod encode;
mod input;
mod snapshot;

pub use encode::Encoder;
pub use input::decode;
pub(super) use input::{Surroundings, surround};
pub(super) use snapshot::{card_content, messages, replay, snapshots};
