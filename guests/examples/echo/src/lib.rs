//! Streams the prompt back word by word, and answers JSON with the same JSON.

use helix::{Body, Chunk, Exchange, Output};

#[helix::pipeline]
async fn echo(exchange: Exchange, out: &Output) -> helix::Result<()> {
    // A JSON value is one chunk, of at most 1 MiB. A larger one goes back as text.
    if let Body::Json(json) = &exchange.body
        && json.len() <= 1 << 20
    {
        return out.send(Chunk::Json(json.clone())).await;
    }
    for word in exchange.text().split_inclusive(' ') {
        out.text(word).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use helix::testing::Host;

    use super::*;

    #[test]
    fn keeps_every_byte() {
        let outcome = Host::new().run(echo, "two  wörds\r\n");
        assert_eq!(outcome.chunks, ["two ", " ", "wörds\r\n"].map(|word| Chunk::Text(word.into())));
    }

    #[test]
    fn answers_json_with_json() {
        assert_eq!(Host::new().run(echo, helix::json!([1])).chunks, [Chunk::Json("[1]".into())]);
    }
}
