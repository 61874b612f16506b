//! The runs that are live on this host, by thread.

use std::collections::HashMap;
use std::sync::Arc;

use helix_exchange::{Code, Failure};
use parking_lot::Mutex;

use super::live::LiveRun;
use crate::session::ThreadKey;

#[derive(Default)]
pub struct Registry(Mutex<HashMap<ThreadKey, Vec<Arc<LiveRun>>>>);

pub fn thread_busy() -> Failure {
    Failure::new(Code::ThreadBusy, "This thread already has a run. Wait for it, or stop it.")
}

/// Stops the runs that nobody is reading, and gives them. Refuses an `exclusive` newcomer if any is being read.
pub fn make_way(runs: &[Arc<LiveRun>], exclusive: bool) -> Result<Vec<Arc<LiveRun>>, Failure> {
    let (wanted, replaced): (Vec<_>, Vec<_>) =
        runs.iter().filter(|run| !run.has_ended()).cloned().partition(|run| run.is_wanted());
    if exclusive && !wanted.is_empty() {
        return Err(thread_busy());
    }
    replaced.iter().for_each(|run| run.stop());
    Ok(replaced)
}

/// Returns once the runs have stored their partial answers. False if all had ended.
pub async fn stop_and_wait(runs: &[Arc<LiveRun>]) -> bool {
    let was_running = runs.iter().any(|run| !run.has_ended());
    runs.iter().for_each(|run| run.stop());
    for run in runs {
        run.ended().await;
    }
    was_running
}

impl Registry {
    /// Adds the run, and stops those of the thread that nobody is reading. Gives the runs that are
    /// stopping, which store their partial answers first.
    pub fn enter(&self, key: &ThreadKey, run: &Arc<LiveRun>, exclusive: bool) -> Result<Vec<Arc<LiveRun>>, Failure> {
        let mut threads = self.0.lock();
        let runs = threads.entry(key.clone()).or_default();
        let replaced = make_way(runs, exclusive)?;
        runs.push(run.clone());
        Ok(replaced)
    }

    pub fn leave(&self, key: &ThreadKey, run: &Arc<LiveRun>) {
        // Nobody is to wait any longer for a reader to come back to it.
        run.stop();
        let mut threads = self.0.lock();
        let Some(runs) = threads.get_mut(key) else { return };
        runs.retain(|other| !Arc::ptr_eq(other, run));
        if runs.is_empty() {
            threads.remove(key);
        }
    }

    pub fn runs_of(&self, key: &ThreadKey) -> Vec<Arc<LiveRun>> {
        self.0.lock().get(key).cloned().unwrap_or_default()
    }

    /// That run, or the latest that has not ended.
    pub fn find(&self, key: &ThreadKey, run_id: Option<&str>) -> Option<Arc<LiveRun>> {
        let matches = |run: &&Arc<LiveRun>| run_id.map_or_else(|| !run.has_ended(), |id| run.run_id == id);
        self.0.lock().get(key)?.iter().rfind(matches).cloned()
    }

    pub fn stop_all(&self) {
        self.0.lock().values().flatten().for_each(|run| run.stop());
    }

    pub fn stop(&self, key: &ThreadKey, run_id: Option<&str>) -> bool {
        let threads = self.0.lock();
        let runs = threads.get(key).into_iter().flatten();
        let running = runs.filter(|run| !run.has_ended() && run_id.is_none_or(|id| run.run_id == id));
        running.inspect(|run| run.stop()).count() > 0
    }
}
