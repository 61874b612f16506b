//! A caller's limits, counted over all hosts.

use helix_exchange::{Code, Failure};

use super::questions::Question;
use super::{Cluster, by_host, longest};
use crate::session::{Admitted, Lease};
use crate::settings::HostLimits;

impl Cluster {
    pub(super) async fn count(&self, client: &str, lease: &Lease, limits: &HostLimits) -> Result<(), Failure> {
        let (most_runs, interval) = (limits.runs_per_caller, limits.run_interval());
        let refusal = |most: Option<_>, what| {
            Failure::new(Code::RateLimited, format!("You are at your limit of {} {what}.", most.map_or(0, u32::from)))
        };
        loop {
            match self.peers.admit(client, lease, longest(limits), most_runs, interval).await? {
                Admitted::Yes => return Ok(()),
                Admitted::TooSoon => return Err(refusal(limits.runs_per_minute, "runs a minute")),
                Admitted::Full(counted) if self.drop_ended(client, &counted).await? => {}
                Admitted::Full(_) => return Err(refusal(most_runs, "runs at once")),
            }
        }
    }

    /// Nobody is refused for a run that has just ended, or that died with its host. False if all are running.
    async fn drop_ended(&self, client: &str, counted: &[Lease]) -> Result<bool, Failure> {
        let mut dropped = false;
        for (host, leases) in by_host(counted) {
            let question = Question::Ended { leases: leases.iter().map(|lease| lease.number).collect() };
            let ended: Option<Vec<bool>> = self.peers.ask(host, &question).await?;
            for (index, lease) in leases.into_iter().enumerate() {
                if ended.as_ref().is_none_or(|ended| ended.get(index) == Some(&true)) {
                    self.peers.uncount(client, lease).await?;
                    dropped = true;
                }
            }
        }
        Ok(dropped)
    }
}
