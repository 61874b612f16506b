//! Language models. Needs `allow.models`.
//!
//! ```
//! use helix::model::{self, Request};
//!
//! #[helix::pipeline]
//! async fn run(_: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
//!     out.relay(model::stream(&Request::conversation().system("Answer in French."))).await
//! }
//! ```

pub use crate::bindings::model::{Request, StopReason, Tool, Turn};

use crate::{Error, Message, Part, Reply, Result, host};

/// Starts a call, and gives its chunks as they come.
pub fn stream(request: &Request) -> Reply {
    chat(request).0
}

/// Waits for a whole answer.
pub async fn complete(request: &Request) -> Result<Turn> {
    let (_, turn) = chat(request);
    turn.await
}

/// Starts a call, and gives both its chunks and its finished turn. The turn comes whether the reply is read, relayed
/// or dropped.
pub fn chat(request: &Request) -> (Reply, impl Future<Output = Result<Turn>> + use<>) {
    let (reply, turn) = host::model::chat(request);
    (Reply::new(reply), async move { turn.await.map_err(Error::from_host) })
}

/// No messages, for the pipeline's own `model:`.
impl Default for Request {
    fn default() -> Self {
        Request {
            model: None,
            system: None,
            with_transcript: false,
            messages: Vec::new(),
            tools: Vec::new(),
            context_tokens: None,
            max_tokens: None,
            temperature: None,
        }
    }
}

impl Request {
    /// Asks for the next turn of the user's conversation.
    pub fn conversation() -> Self {
        Request { with_transcript: true, ..Request::default() }
    }

    /// Asks one question, apart from the conversation.
    pub fn prompt(text: impl Into<String>) -> Self {
        Request { messages: vec![Message::User(vec![Part::Text(text.into())])], ..Request::default() }
    }

    /// Sets the system prompt.
    pub fn system(self, text: impl Into<String>) -> Self {
        Request { system: Some(text.into()), ..self }
    }

    /// Picks a `provider/model` in place of the pipeline's own.
    pub fn model(self, name: impl Into<String>) -> Self {
        Request { model: Some(name.into()), ..self }
    }

    /// Limits the length of the answer.
    pub fn max_tokens(self, tokens: u32) -> Self {
        Request { max_tokens: Some(tokens), ..self }
    }

    /// Sets the sampling temperature.
    pub fn temperature(self, temperature: f64) -> Self {
        Request { temperature: Some(temperature), ..self }
    }
}
