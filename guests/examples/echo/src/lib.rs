//! Streams the prompt back word by word, and answers JSON with the same JSON.

use helix::{Body, Chunk, Exchange, Output};

#[helix::pipeline]
async fn echo(exchange: Exchange, out: &Output) -> helix::Result<()> {
    if let Body::Json(json) = exchange.body {
        return out.send(Chunk::Json(json)).await;
    }
    for word in exchange.text().split_inclusive(' ') {
        out.text(word).await?;
    }
    Ok(())
}
