//! All that the SDK asks of a host: the real one in WebAssembly, and a fake one in native tests.

#[cfg(target_arch = "wasm32")]
mod component;
#[cfg(not(target_arch = "wasm32"))]
mod fake;
#[cfg(target_arch = "wasm32")]
pub mod http;

#[cfg(target_arch = "wasm32")]
pub use component::*;
#[cfg(not(target_arch = "wasm32"))]
pub use fake::*;

/// What the exported `run` returns.
pub type Chunks = wit_bindgen::StreamReader<crate::bindings::data::Chunk>;
