//! AG-UI: a `RunAgentInput` in, events out.

mod encode;
mod input;

pub use encode::Encoder;
pub use input::decode;
