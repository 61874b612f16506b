//! OpenAI's Chat Completions API, and the servers that imitate it.

mod dialect;
mod pattern;
mod request;
mod stream;

pub use dialect::Dialect;
pub use request::Request;
pub use stream::Decoder;
