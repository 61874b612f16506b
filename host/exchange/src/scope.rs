//! What all the steps, guests and model calls of one run share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::OwnedSemaphorePermit;

use crate::{Code, Failure, Rewrite, Screening};

/// Who is calling, as verified by the route's `auth:`.
#[derive(Clone)]
pub struct Caller {
    /// Whose threads these are. Unlike `subject`, it tells issuers apart.
    pub owner: String,
    pub subject: String,
    pub claims: Map<String, Value>,
    /// The bearer token, for servers that the operator forwards it to. Never for a guest or a log.
    pub token: Option<String>,
}

/// The user's answer to an interrupt, in AG-UI's shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    pub interrupt_id: String,
    /// `resolved` or `cancelled`.
    pub status: String,
    pub payload: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub provider: String,
    pub model: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A count that may not pass its limit.
#[derive(Debug)]
pub struct Budget {
    what: &'static str,
    code: Code,
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    /// `what` names the unit and the setting, as in "model calls (`limits.model-calls`)".
    pub fn new(limit: u64, code: Code, what: &'static str) -> Self {
        Budget { what, code, limit, spent: AtomicU64::new(0) }
    }

    pub fn of_output(bytes: u64) -> Self {
        Budget::new(bytes, Code::OutputLimit, "bytes of output (`limits.output`)")
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    /// Fails once more than the limit has been spent. Spending 0 only checks.
    pub fn spend(&self, amount: u64) -> Result<(), Failure> {
        if self.spent.fetch_add(amount, Ordering::Relaxed).saturating_add(amount) <= self.limit {
            return Ok(());
        }
        Err(Failure::new(self.code, format!("The run passed its limit of {} {}.", self.limit, self.what)))
    }
}

pub struct RunScope {
    pub run_id: String,
    pub caller: Option<Caller>,
    pub answers: Vec<Answer>,
    /// Whether the client shows A2UI surfaces.
    pub can_draw: bool,
    /// Model, tool and route calls, at any depth.
    pub calls: Budget,
    /// Input and output tokens of all model calls.
    pub tokens: Budget,
    /// Bytes that models have sent, which the host may have to hold for a guest.
    pub model_output: Budget,
    /// Bytes that steps have handed to later steps.
    pub collected: Budget,
    /// Why the click that began this run is not one that a stored surface offered. Pipelines
    /// judge clicks for themselves; an agent is not given it.
    pub refused_click: Option<Failure>,
    /// The sandbox slot taken at admission, until the first guest needs it.
    pub reserved_slot: Mutex<Option<OwnedSemaphorePermit>>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    usage: Vec<Usage>,
    rewrites: Vec<Arc<Rewrite>>,
    /// Chains whose earlier steps have not finished with the user's message.
    screening: usize,
}

impl RunScope {
    pub fn new(run_id: String, calls: u64, tokens: u64, output_bytes: u64) -> Self {
        RunScope {
            run_id,
            caller: None,
            answers: Vec::new(),
            can_draw: false,
            calls: Budget::new(calls, Code::BudgetExceeded, "model, tool and route calls (`limits.calls`)"),
            tokens: Budget::new(tokens, Code::BudgetExceeded, "tokens (`limits.tokens`)"),
            model_output: Budget::of_output(output_bytes),
            collected: Budget::of_output(output_bytes),
            refused_click: None,
            reserved_slot: Mutex::default(),
            tally: Mutex::default(),
        }
    }

    /// Adds to the run's usage. The token budget stops the next call, not the one that passed it.
    pub fn record_usage(&self, usage: Usage) {
        _ = self.tokens.spend(usage.input_tokens.saturating_add(usage.output_tokens));
        let totals = &mut self.tally.lock().usage;
        match totals.iter_mut().find(|total| total.provider == usage.provider && total.model == usage.model) {
            Some(total) => {
                total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
                total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
            }
            None => totals.push(usage),
        }
    }

    /// One entry for each model used so far.
    pub fn usage(&self) -> Vec<Usage> {
        self.tally.lock().usage.clone()
    }

    pub(crate) fn record_rewrite(&self, rewrite: Arc<Rewrite>) {
        self.tally.lock().rewrites.push(rewrite);
    }

    /// Notes that a chain has begun, or finished, the steps that come before its answer.
    pub fn record_screening(&self, is_under_way: bool) {
        let screening = &mut self.tally.lock().screening;
        *screening = if is_under_way { *screening + 1 } else { screening.saturating_sub(1) };
    }

    /// What steps have made of the user's message, to be stored with it.
    pub fn take_screening(&self) -> Screening {
        let Tally { rewrites, screening, .. } = &mut *self.tally.lock();
        let rewrites = std::mem::take(rewrites).into_iter().map(Arc::unwrap_or_clone).collect();
        Screening { rewrites, is_unfinished: *screening > 0 }
    }
}
