//! A2UI messages as server-sent events, with the ids that keep `EventSource` from starting over.

use helix_exchange::Event;
use serde_json::Value;

use super::encoder::Encoder;
use crate::protocol::sse::{self, Frames};

/// Every event repeats the run's id, so it is short. It is no secret: rejoining takes the session's id too.
const RUN_ID_CHARS: usize = 10;

/// How much of a resumable run a client has. It is the id of each event.
pub struct Position {
    pub run_id: String,
    messages: u64,
}

impl Position {
    pub fn of_new_run() -> Self {
        Position { run_id: std::iter::repeat_with(fastrand::alphanumeric).take(RUN_ID_CHARS).collect(), messages: 0 }
    }

    pub fn parse(id: &str) -> Option<Self> {
        let (run_id, messages) = id.rsplit_once(':')?;
        Some(Position { run_id: run_id.to_owned(), messages: messages.parse().ok()? })
    }
}

pub struct Stream {
    encoder: Encoder,
    /// Where this response starts. None for a run that cannot be rejoined.
    start: Option<Position>,
    /// The messages that the run has made, sent in this response or not.
    count: u64,
    ready: Vec<Value>,
}

impl Stream {
    pub fn new(encoder: Encoder, start: Option<Position>) -> Self {
        Stream { encoder, start, count: 0, ready: Vec::new() }
    }
}

impl sse::Encoder for Stream {
    fn encode(&mut self, event: &Event, frames: &mut Frames) {
        // A client remembers an id until the next, and needs one even if the run draws nothing.
        match (event, &self.start) {
            (Event::Started, None) => _ = frames.raw("id: 0\n\n"),
            (Event::Started, Some(start)) => _ = frames.raw(format!("id: {}:{}\n\n", start.run_id, start.messages)),
            _ => self.encoder.encode(event, &mut self.ready),
        }
        // A replay must give the very same messages, so they cannot depend on what came together.
        if self.start.is_some() {
            self.flush(frames);
        }
    }

    fn flush(&mut self, frames: &mut Frames) {
        self.encoder.flush(&mut self.ready);
        for message in self.ready.drain(..) {
            self.count += 1;
            match &self.start {
                Some(start) if self.count <= start.messages => {}
                Some(start) => frames.raw(format!("id: {}:{}\n", start.run_id, self.count)).data(&message),
                None => frames.data(&message),
            }
        }
    }
}
