//! Breaks the rules on request, to test the host.

use helix::{Exchange, Output};

#[helix::pipeline]
async fn misbehave(_: Exchange, out: &Output) -> helix::Result<()> {
    helix::raw::close(out).await
}
