//! Says which version it is. Tests make versions by changing the stamp in the built file.

use helix::{Exchange, Output, model};

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let stamp = || std::hint::black_box("stamp:????").trim_start_matches("stamp:");
    out.text(stamp()).await?;
    if exchange.text() == "wait" {
        model::complete(&model::Request::conversation()).await?;
        out.text(stamp()).await?;
    }
    Ok(())
}
