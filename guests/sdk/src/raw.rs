//! Ways to break the contract, for guests that test the host.

pub use crate::bindings::data::{Chunk, Failure};

use crate::Output;

/// Writes a chunk with no checks, and waits until the host has it.
pub async fn write(out: &Output, chunk: Chunk) {
    out.outbox.push(chunk, 0).await;
    out.flush().await;
}

/// Closes the stream with neither `done` nor `error`. Never returns.
pub async fn close<T>(out: &Output) -> T {
    out.outbox.close(None);
    std::future::pending().await
}
