//! Which hosts have runs on a thread, or for a caller.

use std::num::NonZeroU32;
use std::time::Duration;

use helix_exchange::Failure;
use redis::Cmd;
use serde::{Deserialize, Serialize};

use super::keys::Slot;
use super::peers::Peers;
use super::scripts;
use crate::session::store::{ThreadKey, failed, now};

/// Says where a run is. It holds for as long as that host is alive, so nothing renews it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lease {
    pub host: String,
    /// Tells it from the host's other leases.
    pub number: u64,
    pub run_id: String,
    pub resumable: bool,
    /// The run is over, and waits only for its reader to come back for the rest.
    pub ended: bool,
    started: i64,
}

impl Lease {
    fn field(&self) -> String {
        format!("{}/{}", self.host, self.number)
    }

    /// The field, value and lifetime, as the scripts take them.
    fn entry(&self, at_most: Duration) -> Result<(String, String, u64), Failure> {
        Ok((self.field(), serde_json::to_string(self).map_err(failed)?, at_most.as_millis() as u64))
    }
}

pub enum Admitted {
    Yes,
    /// The caller has started too many runs lately.
    TooSoon,
    /// The caller has too many at once: these.
    Full(Vec<Lease>),
}

impl Peers {
    pub fn new_lease(&self, run_id: String, resumable: bool) -> Lease {
        Lease { host: self.id.clone(), number: self.number(), run_id, resumable, ended: false, started: now() }
    }

    /// Writes the lease, and gives those that other hosts held before. Of two hosts that race,
    /// exactly one sees the other.
    pub async fn hold(&self, key: &ThreadKey, lease: &Lease, at_most: Duration) -> Result<Vec<Lease>, Failure> {
        self.of_others(self.link.invoke(scripts::HOLD.key(leases(key)).arg(lease.entry(at_most)?)).await?)
    }

    /// Other hosts' leases on the thread, oldest first.
    pub async fn leases(&self, key: &ThreadKey) -> Result<Vec<Lease>, Failure> {
        self.of_others(self.link.query(&Cmd::hvals(leases(key))).await?)
    }

    pub async fn release(&self, key: &ThreadKey, lease: &Lease) -> Result<(), Failure> {
        self.link.query(&Cmd::hdel(leases(key), lease.field())).await
    }

    /// Counts the run against its caller, who earns another start with each `interval`.
    pub async fn admit(
        &self,
        caller: &str,
        lease: &Lease,
        at_most: Duration,
        most_runs: Option<NonZeroU32>,
        interval: Option<Duration>,
    ) -> Result<Admitted, Failure> {
        let mut admit = scripts::ADMIT.key(&["runs", "settled"].map(|name| Slot::of_owner(caller).key(name)));
        admit.arg(lease.entry(at_most)?);
        admit.arg((most_runs.map_or(0, NonZeroU32::get), interval.unwrap_or_default().as_micros() as u64));
        Ok(match self.link.invoke::<(bool, Vec<String>)>(&admit).await? {
            (true, _) => Admitted::Yes,
            (false, counted) if counted.is_empty() => Admitted::TooSoon,
            (false, counted) => Admitted::Full(parse(&counted)?),
        })
    }

    pub async fn uncount(&self, caller: &str, lease: &Lease) -> Result<(), Failure> {
        self.link.query(&Cmd::hdel(Slot::of_owner(caller).key("runs"), lease.field())).await
    }

    fn of_others(&self, stored: Vec<String>) -> Result<Vec<Lease>, Failure> {
        let mut leases = parse(&stored)?;
        leases.retain(|lease| lease.host != self.id);
        leases.sort_by_key(|lease| lease.started);
        Ok(leases)
    }
}

fn parse(stored: &[String]) -> Result<Vec<Lease>, Failure> {
    stored.iter().map(|json| serde_json::from_str(json).map_err(failed)).collect()
}

fn leases(key: &ThreadKey) -> String {
    Slot::of_thread(key).key("leases")
}
