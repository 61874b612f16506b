//! The real host, reached through the component's imports.

pub use crate::bindings::data::{Chunk as Item, Reply};
pub use crate::bindings::{files, log, model, routes, session, tools, transcript};

use crate::{Exchange, Output, Result, bindings, outbox};

/// Gives the stream that `pipeline` will write to once the export has returned.
pub fn start(
    exchange: Exchange,
    pipeline: impl AsyncFnOnce(Exchange, &Output) -> Result<()> + 'static,
) -> super::Chunks {
    let (mut writer, reader) = bindings::wit_stream::new();
    wit_bindgen::spawn_local(outbox::drive(exchange, pipeline, async move |batch| {
        writer.write_all(batch).await.is_empty()
    }));
    reader
}

pub async fn sleep(duration: std::time::Duration) {
    wasip3::clocks::monotonic_clock::wait_for(duration.as_nanos().try_into().unwrap_or(u64::MAX)).await;
}
