//! All that the SDK asks of a host.

mod component;

pub use component::*;

/// What the exported `run` returns.
pub type Chunks = wit_bindgen::StreamReader<crate::bindings::data::Chunk>;
