//! A step that hides e-mail addresses and card numbers. Later steps, and later turns, see only what it passes on.

use helix::{Body, Chunk, Exchange, Output, Value};
use redaction::redact;

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    if let Body::Json(json) = &exchange.body {
        let original: Value = exchange.json()?;
        let redacted = redact_json(&original);
        return if redacted == original {
            out.send(Chunk::Json(json.clone())).await
        } else {
            out.json(&redacted).await
        };
    }
    out.text(redact(&exchange.text())).await?;
    for media in exchange.media() {
        out.media(media.clone()).await?;
    }
    Ok(())
}

fn redact_json(value: &Value) -> Value {
    match value {
        Value::String(text) => redact(text).into(),
        Value::Number(number) if number.is_u64() && redact(&number.to_string()) == "[card]" => "[card]".into(),
        Value::Array(items) => items.iter().map(redact_json).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (redact(name), redact_json(value))).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use helix::testing::Host;
    use helix::{Part, json};

    use super::*;

    #[test]
    fn redacts_text_and_passes_media_on() {
        let mut host = Host::new();
        let photo = host.file("image/png", b"PNG", None);
        let outcome = host.run(run, vec![Part::Text("I am ann@example.com".into()), Part::Media(photo.clone())]);
        assert_eq!(outcome.chunks, [Chunk::Text("I am [email]".into()), Chunk::Media(photo)]);
    }

    #[test]
    fn json_stays_json() {
        let body = json!({ "notes": ["Mail\nann@example.com"], "card": 4111111111111111_u64, "quantity": 2 });
        let expected = json!({ "notes": ["Mail\n[email]"], "card": "[card]", "quantity": 2 });
        assert_eq!(Host::new().run(run, body).json(), expected);
    }
}
