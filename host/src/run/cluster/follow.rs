//! Copies a run's events from its host, at the pace of the reader here.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use helix_exchange::{Code, Event, Failure};
use tokio::time::{sleep, timeout};

use super::open::Open;
use super::questions::{Question, READ_WAIT};
use crate::run::live::LiveRun;
use crate::session::Peers;

/// Tokens that come within this of each other share a round trip. Text still looks as if it flows.
const PAUSE: Duration = Duration::from_millis(50);
/// A batch this long is no trickle of tokens, but a reader catching up.
const CATCHING_UP: usize = 256;

pub fn host_lost() -> Failure {
    Failure::new(Code::Unavailable, "The host that was running this has stopped. Send the message again.")
}

pub async fn follow(peers: Arc<Peers>, host: String, reader: String, copy: Arc<LiveRun>) {
    let mut open = Open::default();
    tokio::select! {
        copied = copy_events(&peers, &host, &reader, &copy, &mut open) => match copied {
            Ok(()) => return,
            Err(failure) => copy.append(&mut open.fail(failure)),
        },
        () = copy.unwanted(Duration::ZERO) => {}
    }
    _ = peers.tell(&host, &Question::Leave { reader }).await;
}

async fn copy_events(peers: &Peers, host: &str, reader: &str, copy: &LiveRun, open: &mut Open) -> Result<(), Failure> {
    let (read, wait) = (Question::Read { reader: reader.into() }, Question::Wait { reader: reader.into() });
    loop {
        let mut events = peers.ask::<Option<Vec<Event>>>(host, &read).await?.flatten().ok_or_else(host_lost)?;
        let is_trickle = events.len() < CATCHING_UP;
        events.iter().for_each(|event| open.note(event));
        copy.append(&mut events);
        if copy.has_ended() {
            return Ok(());
        }
        if is_trickle {
            sleep(PAUSE).await;
        }
        while timeout(READ_WAIT, poll_fn(|context| copy.poll_room(context))).await.is_err() {
            peers.tell(host, &wait).await?;
        }
    }
}
