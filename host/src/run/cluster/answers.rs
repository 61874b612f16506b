//! This host's side of what others ask about its runs.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use helix_exchange::Event;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::questions::{Question, READ_WAIT};
use crate::run::live::{LiveRun, Subscription};
use crate::run::registry::{make_way, stop_and_wait};
use crate::session::Asker;

/// A reader that has missed two turns to speak has lost its host.
const READER_TIMEOUT: Duration = READ_WAIT.saturating_mul(3);
/// A reader asks one thing at a time, which leaves room for the signs of life before it.
const READER_QUEUE: usize = 8;

/// The runs that this host holds leases for, and those who read them from elsewhere.
#[derive(Default)]
pub struct Held {
    runs: Mutex<HashMap<u64, Arc<LiveRun>>>,
    /// Each gets who wants events, or None as a sign of life.
    readers: Mutex<HashMap<String, mpsc::Sender<Option<Asker>>>>,
}

impl Held {
    pub fn insert(&self, lease: u64, run: Arc<LiveRun>) {
        self.runs.lock().insert(lease, run);
    }

    pub fn remove(&self, lease: u64) {
        self.runs.lock().remove(&lease);
    }

    pub fn answer(self: &Arc<Self>, question: Question, asker: Asker) {
        match question {
            Question::MakeWay { leases, exclusive } => {
                let stopping = make_way(&self.find(&leases), exclusive);
                tokio::spawn(async move {
                    for run in stopping.iter().flatten() {
                        run.ended().await;
                    }
                    asker.answer(&stopping.is_err()).await;
                });
            }
            Question::Stop { leases } => {
                let runs = self.find(&leases);
                tokio::spawn(async move { asker.answer(&stop_and_wait(&runs).await).await });
            }
            Question::Ended { leases } => {
                let runs = self.runs.lock();
                let ended: Vec<_> =
                    leases.iter().map(|lease| runs.get(lease).is_none_or(|run| run.has_ended())).collect();
                tokio::spawn(async move { asker.answer(&ended).await });
            }
            Question::Follow { lease, reader, even_ended } => {
                let run = self.runs.lock().get(&lease).filter(|run| even_ended || !run.has_ended()).cloned();
                match run.and_then(LiveRun::subscribe) {
                    Some(subscription) => drop(tokio::spawn(self.clone().serve(reader, subscription, asker))),
                    None => answer_null(asker),
                }
            }
            Question::Read { reader } => match self.readers.lock().get(&reader) {
                Some(reads) => drop(reads.try_send(Some(asker))),
                None => answer_null(asker),
            },
            Question::Wait { reader } => drop(self.readers.lock().get(&reader).map(|reads| reads.try_send(None))),
            Question::Leave { reader } => drop(self.readers.lock().remove(&reader)),
        }
    }

    fn find(&self, leases: &[u64]) -> Vec<Arc<LiveRun>> {
        let runs = self.runs.lock();
        leases.iter().filter_map(|lease| runs.get(lease)).cloned().collect()
    }

    /// Reads the run on another host's behalf, until it ends or that host's reader is gone.
    async fn serve(self: Arc<Self>, reader: String, mut subscription: Subscription, asker: Asker) {
        let (sender, mut reads) = mpsc::channel(READER_QUEUE);
        self.readers.lock().insert(reader.clone(), sender);
        asker.answer(&subscription.opening().await).await;
        let mut finished = false;
        while !finished && let Ok(Some(read)) = timeout(READER_TIMEOUT, reads.recv()).await {
            let Some(asker) = read else { continue };
            let mut events = Vec::<Event>::new();
            let ready = poll_fn(|context| subscription.poll_events(context, |event| events.push(event.clone())));
            tokio::select! {
                ready = timeout(READ_WAIT, ready) => finished = ready == Ok(true),
                None = reads.recv() => break,
            }
            asker.answer(&events).await;
        }
        self.readers.lock().remove(&reader);
    }
}

fn answer_null(asker: Asker) {
    tokio::spawn(asker.answer(&()));
}
