//! The errors that clients and guests are shown.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// Stable names for what went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    Unauthorized,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    TooLarge,
    RateLimited,
    /// Spelled as CopilotKit's client expects it.
    #[serde(rename = "THREAD_ALREADY_RUNNING")]
    ThreadBusy,
    Overloaded,
    Unavailable,
    Denied,
    PipelineError,
    ExpressionError,
    InvalidOutput,
    GuestTrap,
    MemoryLimit,
    CpuLimit,
    OutputLimit,
    BudgetExceeded,
    Deadline,
    ModelError,
    StoreError,
    Internal,
}

impl Code {
    /// The code with this wire name.
    pub fn named(name: &str) -> Option<Code> {
        let name: serde::de::value::StrDeserializer<'_, serde::de::value::Error> = name.into_deserializer();
        Code::deserialize(name).ok()
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A failure in words that are safe to show a client. Details belong in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: Code,
    pub message: String,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Failure { code, message: message.into() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Failure::new(Code::BadRequest, message)
    }

    /// A fault of the host's own, such as a task that panicked.
    pub fn internal() -> Self {
        Failure::new(Code::Internal, "The host failed while running this request.")
    }
}
