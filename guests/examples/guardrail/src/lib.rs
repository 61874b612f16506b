//! Asks the model, and hides e-mail addresses and card numbers in its answer while it streams. Needs `allow.models`.

use helix::model::{self, Request};
use helix::{Chunk, Exchange, Output};
use redaction::Redactor;

#[helix::pipeline]
async fn run(_: Exchange, out: &Output) -> helix::Result<()> {
    let mut reply = model::stream(&Request::conversation());
    let (mut answer, mut reasoning) = (Redactor::default(), Redactor::default());
    while let Some(chunk) = reply.next().await? {
        match chunk {
            Chunk::Reasoning(token) => show(out, Chunk::Reasoning, reasoning.push(&token)).await?,
            Chunk::Text(token) => {
                show(out, Chunk::Reasoning, std::mem::take(&mut reasoning).finish()).await?;
                show(out, Chunk::Text, answer.push(&token)).await?;
            }
            other => out.send(other).await?,
        }
    }
    show(out, Chunk::Reasoning, reasoning.finish()).await?;
    show(out, Chunk::Text, answer.finish()).await
}

async fn show(out: &Output, kind: fn(String) -> Chunk, text: String) -> helix::Result<()> {
    if text.is_empty() { Ok(()) } else { out.send(kind(text)).await }
}

#[cfg(test)]
mod tests {
    use helix::Error;
    use helix::testing::{Host, Script};

    use super::*;

    #[test]
    fn redacts_across_tokens_and_still_streams() {
        let tokens = ["Ask ", "an", "n@exam", "ple.com", " about 41", "11 1111 ", "1111 1111"];
        let outcome = Host::new().model(move |_| Script::tokens(tokens)).run(run, "Who knows?");
        assert_eq!(outcome.chunks, ["Ask ", "[email] about ", "[card]"].map(|text| Chunk::Text(text.into())));
    }

    #[test]
    fn redacts_reasoning_too() {
        let chunks =
            vec![Chunk::Reasoning("ann@".into()), Chunk::Reasoning("example.com".into()), Chunk::Text("No ".into())];
        let outcome = Host::new().model(move |_| chunks.clone()).run(run, "Who knows?");
        assert_eq!(outcome.chunks, [Chunk::Reasoning("[email]".into()), Chunk::Text("No ".into())]);
    }

    #[test]
    fn a_cut_answer_does_not_show_half_a_number() {
        let cut = || Script::tokens(["Use ", "4111 1111 1111"]).then_fail(Error::new("Cut.").with_code("model_error"));
        let outcome = Host::new().model(move |_| cut()).run(run, "Which card?");
        assert_eq!(outcome.chunks, [Chunk::Text("Use ".into())]);
        assert_eq!(outcome.error.unwrap().code(), "model_error");
    }
}
