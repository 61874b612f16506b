//! Errors, and which of them a client may see.

use std::fmt;

use crate::bindings::data::Failure;

/// The result of a pipeline, and of most that it calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const PIPELINE_ERROR: &str = "pipeline_error";

/// Why a run failed.
///
/// The client is shown an error that you make with [`Error::new`], and one that comes from the host. Any other, such
/// as a library's that `?` converts, may hold private details: it goes to the log, and the client is told only that
/// the pipeline failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: String,
    message: String,
    is_private: bool,
}

impl Error {
    /// An error for the client to read, with the code `pipeline_error`.
    pub fn new(message: impl Into<String>) -> Self {
        Error { code: PIPELINE_ERROR.into(), message: message.into(), is_private: false }
    }

    /// Gives it another of the host's codes, such as `bad_request` or `denied`.
    pub fn with_code(self, code: impl Into<String>) -> Self {
        Error { code: code.into(), ..self }
    }

    /// An error whose details are for the log alone.
    pub fn private(details: impl fmt::Display) -> Self {
        Error { is_private: true, ..Error::new(details.to_string()) }
    }

    /// Such as `denied` or `model_error`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// What a client, or a model, may be told.
    pub fn message(&self) -> &str {
        if self.is_private { "The pipeline failed." } else { &self.message }
    }

    pub(crate) fn from_host(failure: Failure) -> Self {
        Error::new(failure.message).with_code(failure.code)
    }

    /// Logs what the client may not see, and gives the rest.
    pub(crate) fn report(self) -> Failure {
        if self.is_private {
            crate::log::error(&self.message);
        }
        self.to_failure()
    }

    pub(crate) fn to_failure(&self) -> Failure {
        Failure { code: self.code.clone(), message: self.message().to_owned() }
    }
}

/// Includes private details.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Error::private(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
    }
}
