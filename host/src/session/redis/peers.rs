//! How hosts reach each other: each has a list in Redis as its inbox, and a key that lapses when it dies.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use helix_exchange::{Failure, new_id};
use parking_lot::Mutex;
use redis::Cmd;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use super::keys::Slot;
use super::link::Link;
use super::scripts;
use crate::session::store::failed;

/// One command a second stands for all of a host's runs, however many there are.
const BEAT: Duration = Duration::from_secs(1);
/// A host may miss two beats. Its threads are free this long after it dies.
const LIFETIME: Duration = Duration::from_secs(4);
/// How often a host that has lost Redis tries again.
const RETRY: Duration = Duration::from_millis(200);
/// Longer than `RETRY`, so that after an outage a host is back before anyone looks for it.
const LOOK_AFTER: Duration = Duration::from_millis(500);
/// A living host that has not answered by now never will: Redis lost the question or the answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// Letters taken from the inbox in one round trip.
const LETTERS_AT_ONCE: usize = 256;

#[derive(Serialize, Deserialize)]
struct Letter {
    /// Who wants an answer. None in an answer itself.
    from: Option<String>,
    number: u64,
    body: Box<RawValue>,
}

/// This host among the others that share its Redis.
pub struct Peers {
    pub(super) link: Link,
    /// New with each start, so that what a host left when it died is never taken for its own.
    pub(super) id: String,
    /// A connection of its own, since waiting for a letter blocks it.
    inbox: Link,
    numbers: AtomicU64,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Box<RawValue>>>>,
}

/// The way back to a host that has asked something.
pub struct Asker {
    peers: Arc<Peers>,
    host: String,
    number: u64,
}

impl Asker {
    /// An answer that is lost is a failure for the host that asked.
    pub async fn answer(self, answer: &(impl Serialize + Sync)) {
        _ = self.peers.post(&self.host, None, self.number, answer).await;
    }
}

impl Peers {
    pub fn new(link: Link) -> redis::RedisResult<Self> {
        Ok(Peers { inbox: link.another()?, link, id: new_id(), numbers: AtomicU64::new(0), waiting: Mutex::default() })
    }

    /// Shows this host as alive and gives `hear` each question, in order, for as long as `self` is held.
    pub fn listen<Q: DeserializeOwned>(self: &Arc<Self>, hear: impl Fn(Q, Asker) + Send + Sync + 'static) {
        let read = move |body: &RawValue, asker| serde_json::from_str(body.get()).map(|question| hear(question, asker));
        tokio::spawn(listen(Arc::downgrade(self), Box::new(read)));
    }

    /// None if the host has died.
    pub async fn ask<A: DeserializeOwned>(
        &self,
        host: &str,
        question: &(impl Serialize + Sync),
    ) -> Result<Option<A>, Failure> {
        let (answer, mut answered) = oneshot::channel();
        let waiting = Waiting { peers: self, number: self.number() };
        self.waiting.lock().insert(waiting.number, answer);
        self.post(host, Some(self.id.clone()), waiting.number, question).await?;
        let asked = Instant::now();
        while asked.elapsed() < PATIENCE {
            match timeout(LOOK_AFTER, &mut answered).await {
                Ok(answer) => return serde_json::from_str(answer.map_err(failed)?.get()).map(Some).map_err(failed),
                Err(_) if !self.is_alive(host).await? => return Ok(None),
                Err(_) => {}
            }
        }
        Err(failed(format_args!("the host {host} did not answer through Redis")))
    }

    /// A question that has no answer.
    pub async fn tell(&self, host: &str, news: &(impl Serialize + Sync)) -> Result<(), Failure> {
        self.post(host, Some(self.id.clone()), self.number(), news).await
    }

    /// Unique within this host.
    pub fn number(&self) -> u64 {
        self.numbers.fetch_add(1, Ordering::Relaxed)
    }

    async fn is_alive(&self, host: &str) -> Result<bool, Failure> {
        self.link.query(&Cmd::exists(Slot::of_host(host).key("alive"))).await
    }

    async fn post(
        &self,
        to: &str,
        from: Option<String>,
        number: u64,
        body: &(impl Serialize + Sync),
    ) -> Result<(), Failure> {
        let letter = serde_json::to_vec(&Letter { from, number, body: to_raw_value(body).map_err(failed)? });
        let mut post = scripts::POST.key(Slot::of_host(to).key("inbox"));
        self.link.invoke(post.arg(letter.map_err(failed)?).arg(PATIENCE.as_millis() as u64)).await
    }

    fn receive(self: &Arc<Self>, letter: &[u8], hear: &Hear) -> serde_json::Result<()> {
        let Letter { from, number, body } = serde_json::from_slice(letter)?;
        if let Some(host) = from {
            return hear(&body, Asker { peers: self.clone(), host, number });
        }
        if let Some(answer) = self.waiting.lock().remove(&number) {
            _ = answer.send(body);
        }
        Ok(())
    }
}

type Hear = dyn Fn(&RawValue, Asker) -> serde_json::Result<()> + Send + Sync;

async fn listen(peers: Weak<Peers>, hear: Box<Hear>) {
    let mut next_beat = Instant::now();
    while let Some(peers) = peers.upgrade() {
        let (link, slot) = (&peers.inbox, Slot::of_host(&peers.id));
        let letters = async {
            if next_beat <= Instant::now() {
                link.invoke::<()>(scripts::BEAT.key(slot.key("alive")).arg(LIFETIME.as_millis() as u64)).await?;
                next_beat = Instant::now() + BEAT;
            }
            let mut pop = redis::cmd("BLMPOP");
            pop.arg((BEAT.as_secs(), 1, slot.key("inbox"), "LEFT", "COUNT", LETTERS_AT_ONCE));
            link.query::<Option<(String, Vec<Vec<u8>>)>>(&pop).await
        };
        let Ok(letters) = letters.await else {
            next_beat = Instant::now();
            sleep(RETRY).await;
            continue;
        };
        for letter in letters.into_iter().flat_map(|(_, letters)| letters) {
            if let Err(error) = peers.receive(&letter, &*hear) {
                tracing::warn!(%error, "cannot read what another host sent; is it a newer version?");
            }
        }
    }
}

/// Forgets a question when its asker stops waiting.
struct Waiting<'a> {
    peers: &'a Peers,
    number: u64,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.peers.waiting.lock().remove(&self.number);
    }
}
