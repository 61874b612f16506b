//! A guest with its settings: `wasm://` and `agent://` alike.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use helix_exchange::{Code, Exchange, Failure, Sink, Tool};
use helix_sandbox::{Guest, Profile};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

/// A pipeline's current code. A call keeps the version that it began with.
pub type GuestSlot = Arc<ArcSwapOption<Guest>>;

pub struct Pipeline {
    pub(super) code: GuestSlot,
    pub(super) profile: Arc<Profile>,
    pub(super) is_agent: bool,
    pub(super) description: Option<String>,
    pub(super) deadline: Option<Duration>,
    /// Its share of the host's runs, if it is limited to one.
    pub runs: Option<Arc<Semaphore>>,
    /// What `describe` gave, and for which version.
    pub(super) described: Mutex<Option<(std::sync::Weak<Guest>, Option<Tool>)>>,
}

impl Pipeline {
    /// Its target, such as `wasm://triage`.
    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub(super) fn guest(&self) -> Result<Arc<Guest>, Failure> {
        let missing = || Failure::new(Code::Unavailable, format!("{} is not deployed yet.", self.name()));
        self.code.load_full().ok_or_else(missing)
    }

    pub(super) async fn run(&self, mut exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        if let Some(refusal) = exchange.scope.refused_click.as_ref().filter(|_| self.is_agent) {
            return Err(refusal.clone());
        }
        if exchange.scope.can_draw && exchange.in_conversation {
            exchange.headers.insert(helix_exchange::names::CAN_DRAW.into(), "true".into());
        }
        let guest = self.guest()?;
        let run = guest.run(&self.profile, exchange, out);
        let Some(deadline) = self.deadline else { return run.await };
        Box::pin(tokio::time::timeout(deadline, run)).await.unwrap_or_else(|_| {
            let message = format!("{} took longer than its {deadline:?} (`limits.deadline`).", self.name());
            Err(Failure::new(Code::Deadline, message))
        })
    }

    /// How it presents itself as a tool, with no name.
    pub(super) async fn describe(&self) -> Result<Option<Tool>, Failure> {
        if self.is_agent {
            return Ok(self.description.as_deref().map(described_as));
        }
        let guest = self.guest()?;
        let version = Arc::downgrade(&guest);
        if let Some((_, tool)) = self.described.lock().as_ref().filter(|(described, _)| described.ptr_eq(&version)) {
            return Ok(tool.clone());
        }
        let tool = guest.describe(&self.profile).await?;
        *self.described.lock() = Some((version, tool.clone()));
        Ok(tool)
    }
}

pub(super) fn described_as(description: &str) -> Tool {
    Tool { name: String::new(), description: description.to_owned(), parameters: serde_json::Value::Null }
}
