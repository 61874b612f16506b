//! Which hosts have runs on a thread.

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
}

impl Peers {
    pub fn new_lease(&self, run_id: String, resumable: bool) -> Lease {
        Lease { host: self.id.clone(), number: self.number(), run_id, resumable, ended: false, started: now() }
    }

    /// Writes the lease, and gives those that other hosts held before. Of two hosts that race,
    /// exactly one sees the other.
    pub async fn hold(&self, key: &ThreadKey, lease: &Lease, at_most: Duration) -> Result<Vec<Lease>, Failure> {
        let mut hold = scripts::HOLD.key(leases(key));
        hold.arg((lease.field(), serde_json::to_string(lease).map_err(failed)?, at_most.as_millis() as u64));
        self.of_others(self.link.invoke(&hold).await?)
    }

    /// Other hosts' leases on the thread, oldest first.
    pub async fn leases(&self, key: &ThreadKey) -> Result<Vec<Lease>, Failure> {
        self.of_others(self.link.query(&Cmd::hvals(leases(key))).await?)
    }

    pub async fn release(&self, key: &ThreadKey, lease: &Lease) -> Result<(), Failure> {
        self.link.query(&Cmd::hdel(leases(key), lease.field())).await
    }

    fn of_others(&self, stored: Vec<String>) -> Result<Vec<Lease>, Failure> {
        let parsed = stored.iter().map(|json| serde_json::from_str(json));
        let mut leases = parsed.collect::<Result<Vec<Lease>, _>>().map_err(failed)?;
        leases.retain(|lease| lease.host != self.id);
        leases.sort_by_key(|lease| lease.started);
        Ok(leases)
    }
}

fn leases(key: &ThreadKey) -> String {
    Slot::of_thread(key).key("leases")
}
