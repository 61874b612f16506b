//! Anthropic's Messages API.

mod request;
mod stream;

pub use request::Request;
pub use stream::Decoder;
