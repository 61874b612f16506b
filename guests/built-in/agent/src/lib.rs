//! The built-in agent.

use helix::model::{self, Request};
use helix::{Exchange, Output};

#[helix::pipeline]
async fn agent(_: Exchange, out: &Output) -> helix::Result<()> {
    out.relay(model::stream(&Request::conversation())).await
}
