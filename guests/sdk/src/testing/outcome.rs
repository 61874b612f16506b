//! What a test sees of a run.

use crate::host::Item;
use crate::log::Level;
use crate::{Chunk, Error, ToolCall, Value, http, model, routes};

/// All that a pipeline did in one run.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Its output, with relays expanded.
    pub chunks: Vec<Chunk>,
    /// The error as the client would get it. Private details are in `logs`.
    pub error: Option<Error>,
    pub logs: Vec<(Level, String)>,
    pub model_requests: Vec<model::Request>,
    pub route_requests: Vec<routes::Request>,
    pub tool_calls: Vec<ToolCall>,
    pub http_requests: Vec<http::Request>,
}

impl Outcome {
    /// The whole answer, be it text or JSON. Panics if the run failed.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!(self.error, None, "the run failed; its log: {:?}", self.logs);
        self.chunks.iter().filter_map(Chunk::answer).collect()
    }

    /// The answer as JSON. Panics if the run failed, or the answer is not JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.text().parse().expect("the answer is not JSON")
    }

    /// False once the run has ended.
    pub(crate) fn receive(&mut self, batch: Vec<Item>) -> bool {
        for item in batch {
            let (chunks, is_relay) = match item {
                Item::Chunk(chunk) => ([chunk].into(), false),
                Item::Relay(reply) => (reply.0.take(), true),
            };
            for chunk in chunks {
                match Chunk::from_wire(chunk) {
                    Ok(Some(chunk)) => self.chunks.push(chunk),
                    Ok(None) if is_relay => {}
                    end => {
                        self.error = end.err();
                        return false;
                    }
                }
            }
        }
        true
    }
}
