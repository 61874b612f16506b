//! What went wrong in a model call: whether to try again, and what a client may be told.

use std::time::{Duration, SystemTime};

use helix_exchange::{Code, Failure};
use http::{HeaderMap, StatusCode};

use super::openai::Dialect;
use super::provider::Model;
use crate::outbound::scrub;

/// The vendors' SDKs wait this long, doubling up to the longest.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
pub const LONGEST_BACKOFF: Duration = Duration::from_secs(8);

pub enum Fault {
    /// The host's own refusal, such as a spent budget. No other model would fare better.
    Host(Failure),
    Unusable(String),
    Unreachable(reqwest::Error),
    Refused(Box<Refusal>),
    /// An error event after a 200, as JSON.
    InStream(String),
    Unreadable(String),
    Silent,
    Cut,
}

pub struct Refusal {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
    /// That of the refused request.
    pub dialect: Dialect,
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Fault::Host(failure)
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Fault::Unreadable(error.to_string())
    }
}

impl Refusal {
    fn mentions(&self, words: &[&str]) -> bool {
        let body = self.body.to_lowercase();
        words.iter().any(|word| body.contains(word))
    }

    /// llama.cpp answers 500 to a picture that its model cannot take.
    pub fn is_about_files(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 404 | 415 | 422 | 500)
            && self.mentions(&["image", "audio", "multimodal", "multi-modal"])
    }

    fn is_about_length(&self) -> bool {
        self.mentions(&["context_length", "context length", "context_size", "context window", "prompt is too long"])
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn may_pass(&self) -> bool {
        match self.header("x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => matches!(self.status.as_u16(), 408 | 409 | 429 | 500..),
        }
    }

    fn requested_wait(&self) -> Option<Duration> {
        let seconds =
            |name, unit: f64| Duration::try_from_secs_f64(self.header(name)?.parse::<f64>().ok()? * unit).ok();
        let date =
            || httpdate::parse_http_date(self.header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
        seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(date)
    }
}

impl Fault {
    /// How long to wait before trying again, or None if that would not help.
    pub fn retry_after(&self, earlier_retries: u8) -> Option<Duration> {
        let doubled = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(earlier_retries.into()));
        let backoff = doubled.min(LONGEST_BACKOFF).mul_f64(1.0 - fastrand::f64() / 4.0);
        match self {
            Fault::Refused(refusal) => refusal.may_pass().then(|| refusal.requested_wait().unwrap_or(backoff)),
            Fault::Unreachable(_) | Fault::InStream(_) | Fault::Cut => Some(backoff),
            Fault::Host(_) | Fault::Unusable(_) | Fault::Unreadable(_) | Fault::Silent => None,
        }
    }

    /// For the log only.
    pub fn detail(&self, model: &Model) -> String {
        let detail = match self {
            Fault::Unreachable(error) => {
                let causes = anyhow::Chain::new(error).map(ToString::to_string).collect::<Vec<_>>().join(": ");
                format!("{}: {causes}", model.provider.url.origin().ascii_serialization())
            }
            Fault::Refused(refusal) => format!("{}: {}", refusal.status, refusal.body),
            Fault::InStream(detail) | Fault::Unreadable(detail) => detail.clone(),
            Fault::Host(_) | Fault::Unusable(_) | Fault::Silent | Fault::Cut => self.failure(model).message,
        };
        scrub(&detail, &model.provider.url, model.headers.values())
    }

    /// In the host's own words, since a provider's may echo a key or another user's prompt.
    pub fn failure(&self, model: &Model) -> Failure {
        let provider = &model.provider;
        let what = match self {
            Fault::Host(failure) => return failure.clone(),
            Fault::Unusable(reason) => format!("cannot be used: {reason}"),
            Fault::Unreachable(_) => "could not be reached".to_owned(),
            Fault::InStream(_) => "reported an error while answering".to_owned(),
            Fault::Unreadable(_) => "sent an answer that could not be read".to_owned(),
            Fault::Silent => format!("was silent for {}", humantime::format_duration(provider.timeout)),
            Fault::Cut => "broke off its answer".to_owned(),
            Fault::Refused(refusal) => {
                let status = refusal.status.as_u16();
                let advice = match status {
                    300..=399 => "redirects are not followed, so correct its base URL".to_owned(),
                    401 | 403 => format!("check {}", provider.key_setting),
                    404 => format!("check its base URL and the model name `{}`", model.name),
                    429 => "its rate limit or quota was reached".to_owned(),
                    503 | 529 => "it is overloaded".to_owned(),
                    _ if refusal.is_about_length() => "the conversation is too long for the model".to_owned(),
                    _ if refusal.mentions(&["not support tools", "enable-auto-tool-choice"]) => {
                        "it does not take tools (an agent is given one for drawing, unless it has `draw: false`)".into()
                    }
                    _ => "the host's log has its reason".to_owned(),
                };
                format!("answered {status}: {advice}")
            }
        };
        Failure::new(Code::ModelError, format!("The model provider `{}` {what}.", provider.id))
    }
}
