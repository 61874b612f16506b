//! Ending every run, so that the host can stop.

use std::time::Duration;

use super::Runs;
use crate::workflow::QUEUED_CALLS;

/// For runs that are cut off to store their partial answers.
const ENDING_TIME: Duration = Duration::from_secs(3);

/// Polls, since nothing else needs to be told of what it waits for. False if time ran out.
pub async fn holds_within(time: Duration, holds: impl Fn() -> bool) -> bool {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(time, wait).await.is_ok()
}

impl Runs {
    /// Refuses new runs, gives runs and queued calls `grace` to finish, and ends the rest with an error.
    pub async fn drain(&self, grace: Duration) {
        self.admission.close();
        tracing::info!(
            runs = self.admission.runs(),
            queued = QUEUED_CALLS.len(),
            "Draining for up to {grace:?}; a second signal stops at once"
        );
        if holds_within(grace, || self.admission.runs() == 0 && QUEUED_CALLS.is_empty()).await {
            return;
        }
        tracing::warn!(runs = self.admission.runs(), queued = QUEUED_CALLS.len(), "Ending what has not finished");
        self.admission.cut_off();
        self.registry.stop_all();
        holds_within(ENDING_TIME, || self.admission.runs() == 0).await;
    }
}
