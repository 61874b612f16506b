//! The conversation so far.

use crate::{Message, host};

/// A copy of the conversation, oldest first. A model can be given it without one:
/// see [`Request::conversation`](crate::model::Request::conversation).
pub fn messages() -> Vec<Message> {
    host::transcript::messages()
}
