//! OpenAI's Chat Completions API, and the servers that imitate it.

mod request;
mod stream;

pub use request::Request;
pub use stream::Decoder;
