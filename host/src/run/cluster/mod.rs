//! Runs that are live on other hosts.
//!
//! A run's events stay on the host that runs it. Redis holds a lease that says which host that is,
//! and carries events only while somebody reads them through another.

mod answers;
mod follow;
mod limits;
mod open;
mod questions;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use helix_exchange::Failure;

use self::answers::Held;
use self::questions::Question;
use super::live::{LiveRun, Opening, Subscription};
use super::registry::thread_busy;
use super::{Client, RunRequest, ThreadView};
use crate::session::{Lease, Peers, Store, ThreadKey};
use crate::settings::HostLimits;

/// Time for a run that has reached its deadline to store its turn.
const LEASE_MARGIN: Duration = Duration::from_secs(30);
/// A reader who is still there has had the last event by now.
const DELIVERY: Duration = Duration::from_millis(100);

pub struct Cluster {
    store: Arc<dyn Store>,
    peers: Arc<Peers>,
    held: Arc<Held>,
}

impl Cluster {
    /// None unless the store is one that hosts share.
    pub fn join(store: &Arc<dyn Store>) -> Option<Cluster> {
        let (peers, held) = (store.peers()?, Arc::<Held>::default());
        let listener = held.clone();
        peers.listen(move |question, asker| listener.answer(question, asker));
        Some(Cluster { store: store.clone(), peers, held })
    }

    /// Gives the run a lease until it is over, and counts it against its caller.
    pub async fn admit(
        &self,
        key: &ThreadKey,
        live: &Arc<LiveRun>,
        request: &RunRequest,
        client: Option<&Client>,
        limits: &HostLimits,
    ) -> Result<Lease, Failure> {
        let lease = self.peers.new_lease(request.run_id.clone(), request.resumable);
        let is_limited = limits.runs_per_caller.or(limits.runs_per_minute).is_some();
        let client = client.filter(|_| is_limited).map(Client::to_string);
        self.held.insert(lease.number, live.clone());
        let counted = client.clone().filter(|_| limits.runs_per_caller.is_some());
        tokio::spawn(self.release_when_over(key.clone(), lease.clone(), counted, live.clone(), limits.resume_grace));
        if let Some(client) = client {
            self.count(&client, &lease, limits).await?;
        }
        Ok(lease)
    }

    /// Makes the run known to other hosts, and does with the thread's runs there what the registry
    /// does with those here.
    pub async fn enter(
        &self,
        key: &ThreadKey,
        lease: &Lease,
        exclusive: bool,
        limits: &HostLimits,
    ) -> Result<(), Failure> {
        let mut others = self.peers.hold(key, lease, longest(limits)).await?;
        others.retain(|other| !other.ended);
        let busy = self.ask_holders(key, others, |leases| Question::MakeWay { leases, exclusive }).await?;
        if busy { Err(thread_busy()) } else { Ok(()) }
    }

    /// Stops those of the thread's runs that are `chosen`. False if no other host was running one.
    pub async fn stop(&self, key: &ThreadKey, chosen: impl Fn(&Lease) -> bool) -> Result<bool, Failure> {
        let mut leases = self.peers.leases(key).await?;
        leases.retain(chosen);
        self.ask_holders(key, leases, |leases| Question::Stop { leases }).await
    }

    /// Follows that run, or the latest that has not ended. One that died with its host is shown as failed, once.
    pub async fn rejoin(&self, key: &ThreadKey, run_id: Option<&str>) -> Result<Option<Subscription>, Failure> {
        let leases = self.peers.leases(key).await?.into_iter().rev();
        for lease in leases.filter(|lease| lease.resumable && run_id.map_or(!lease.ended, |id| lease.run_id == id)) {
            let reader = helix_exchange::new_id();
            let question =
                Question::Follow { lease: lease.number, reader: reader.clone(), even_ended: run_id.is_some() };
            match self.peers.ask::<Option<Opening>>(&lease.host, &question).await? {
                Some(Some(opening)) => {
                    let (copy, subscription) = LiveRun::copy(&lease.run_id, &key.id, opening);
                    tokio::spawn(follow::follow(self.peers.clone(), lease.host, reader, copy));
                    return Ok(Some(subscription));
                }
                Some(None) => {}
                None => {
                    self.peers.release(key, &lease).await?;
                    let ThreadView { messages, state, .. } = self.store.load(key).await?.into();
                    let (copy, subscription) = LiveRun::copy(&lease.run_id, &key.id, Opening { messages, state });
                    copy.append(&mut open::Open::default().fail(follow::host_lost()));
                    return Ok(Some(subscription));
                }
            }
        }
        Ok(None)
    }

    /// Asks each host about its own leases, and frees those of hosts that have died. True if any said yes.
    async fn ask_holders(
        &self,
        key: &ThreadKey,
        leases: Vec<Lease>,
        question: impl Fn(Vec<u64>) -> Question,
    ) -> Result<bool, Failure> {
        let mut asked = Vec::new();
        for (host, leases) in by_host(&leases) {
            let question = question(leases.iter().map(|lease| lease.number).collect());
            asked.push(async move {
                let answer = self.peers.ask(host, &question).await?;
                for lease in leases.into_iter().filter(|_| answer.is_none()) {
                    self.peers.release(key, lease).await?;
                }
                Ok::<_, Failure>(answer == Some(true))
            });
        }
        Ok(try_join_all(asked).await?.contains(&true))
    }

    /// A lease that cannot be released does no harm: its host answers that it has no such run.
    fn release_when_over(
        &self,
        key: ThreadKey,
        mut lease: Lease,
        counted: Option<String>,
        live: Arc<LiveRun>,
        grace: Duration,
    ) -> impl Future<Output = ()> + use<> {
        let (peers, held) = (self.peers.clone(), self.held.clone());
        async move {
            live.ended().await;
            // Boxed, so that an open stream does not hold what only its end needs.
            Box::pin(async move {
                if let Some(client) = counted {
                    _ = peers.uncount(&client, &lease).await;
                }
                live.linger(DELIVERY).await;
                if live.is_missed() {
                    lease.ended = true;
                    _ = peers.hold(&key, &lease, grace.saturating_add(LEASE_MARGIN)).await;
                    live.linger(grace).await;
                }
                held.remove(lease.number);
                _ = peers.release(&key, &lease).await;
            })
            .await;
        }
    }
}

/// How long a lease can be needed.
fn longest(limits: &HostLimits) -> Duration {
    limits.deadline.saturating_add(limits.resume_grace).saturating_add(LEASE_MARGIN)
}

fn by_host(leases: &[Lease]) -> HashMap<&str, Vec<&Lease>> {
    let mut hosts = HashMap::<_, Vec<_>>::new();
    leases.iter().for_each(|lease| hosts.entry(lease.host.as_str()).or_default().push(lease));
    hosts
}
