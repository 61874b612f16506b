//! Takes chunks from a guest's stream, checks them, and queues them for the run.

use std::pin::Pin;
use std::task::{Context, Poll};

use helix_exchange::pipe::{WINDOW, Weigh};
use helix_exchange::{Chunk, Code, Failure};
use tokio::sync::oneshot;
use wasmtime::StoreContextMut;
use wasmtime::component::{Source, StreamConsumer, StreamResult};

use crate::bindings::data;
use crate::convert::failure_from_guest;
use crate::state::{GuestState, SharedReply};

/// No event should stall a client's parser, and text can always be sent in pieces.
const MAX_CHUNK_BYTES: usize = 1 << 20;

pub enum Output {
    Chunk(Chunk),
    Relay(SharedReply),
}

impl Weigh for Output {
    fn weight(&self) -> usize {
        match self {
            Output::Chunk(chunk) => chunk.weight(),
            // Light enough that a guest can queue a few and end.
            Output::Relay(_) => WINDOW / 16,
        }
    }
}

pub struct OutputConsumer {
    /// Told when the last chunk has come. Dropped untold if the stream closes first.
    pub ended: Option<oneshot::Sender<()>>,
}

impl StreamConsumer<GuestState> for OutputConsumer {
    type Item = data::Chunk;

    fn poll_consume(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        mut store: StoreContextMut<GuestState>,
        mut source: Source<'_, data::Chunk>,
        finish: bool,
    ) -> Poll<wasmtime::Result<StreamResult>> {
        let output = store.data().output.clone();
        if output.lock().poll_ready(context).is_pending() {
            return if finish { Poll::Ready(Ok(StreamResult::Cancelled)) } else { Poll::Pending };
        }
        // One chunk at a time, so that no more than a window and a chunk is copied out of the guest.
        while source.remaining(&mut store) > 0 && !output.lock().batch_is_full() {
            let mut next = None;
            source.read(&mut store, &mut next)?;
            let end = match next {
                None => break,
                Some(data::Chunk::Done) => Ok(()),
                Some(data::Chunk::Error(failure)) => Err(failure_from_guest(failure)),
                Some(data::Chunk::Relay(reply)) => {
                    output.lock().write(Output::Relay(store.data_mut().table.delete(reply)?));
                    continue;
                }
                Some(chunk) => {
                    let chunk = store.data().files.chunk_from_guest(chunk).and_then(within_size)?;
                    output.lock().write(Output::Chunk(chunk));
                    continue;
                }
            };
            output.lock().close(end);
            self.ended.take().map(|ended| ended.send(()));
            return Poll::Ready(Ok(StreamResult::Dropped));
        }
        _ = output.lock().poll_ready(context);
        Poll::Ready(Ok(StreamResult::Completed))
    }
}

fn within_size(chunk: Chunk) -> Result<Chunk, Failure> {
    if chunk.size() > MAX_CHUNK_BYTES {
        return Err(Failure::new(Code::OutputLimit, "The pipeline wrote a chunk of more than 1 MiB."));
    }
    Ok(chunk)
}
