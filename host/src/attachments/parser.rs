//! The call to the built-in guest that reads PDFs and office files.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use async_trait::async_trait;
use helix_exchange::{Body, Chunk, Code, Exchange, Failure, File, Part, RunScope, Sink};
use serde::Deserialize;

use super::reading::{Gap, MAX_DOCUMENT_CHARS, Reading};

/// In bytes. Room for a 10 MB upload whose parts inflate twentyfold.
pub const PARSER_MEMORY: usize = 256 << 20;

/// An ordinary document takes well under a second.
pub const PARSER_CPU: Duration = Duration::from_secs(10);

/// Far enough past the CPU limit that only a very busy host gets here first.
pub const PARSER_DEADLINE: Duration = Duration::from_secs(60);

/// The parser stops just past the cut. One that goes on to twice that has been subverted.
const MAX_OUTPUT_BYTES: usize = 2 * 4 * MAX_DOCUMENT_CHARS;

/// Runs a fresh instance of the `documents` guest, under the limits above.
#[async_trait]
pub trait Parser: Send + Sync {
    async fn run(&self, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure>;
}

/// What the file itself causes is part of the reading, which keeps the text up to that point.
pub async fn parse(parser: &dyn Parser, file: File, scope: &Arc<RunScope>) -> Result<Reading, Failure> {
    let exchange = Exchange::new(Body::Parts(vec![Part::File(file)]), scope.clone());
    let mut output = Output::default();
    if let Err(failure) = parser.run(exchange, &mut output).await {
        tracing::warn!(run = %scope.run_id, code = %failure.code, "an attachment could not be parsed: {failure}");
        output.verdict = Some(match failure.code {
            Code::MemoryLimit | Code::CpuLimit | Code::OutputLimit => Gap::TooComplex,
            Code::GuestTrap | Code::PipelineError | Code::InvalidOutput => Gap::Broken,
            Code::Deadline => Gap::TimedOut,
            _ => return Err(failure),
        });
    }
    Ok(Reading::new(output.text, output.verdict))
}

#[derive(Default)]
struct Output {
    text: String,
    verdict: Option<Gap>,
}

impl Sink for Output {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        match chunk {
            Chunk::Text(text) if self.text.len() > MAX_OUTPUT_BYTES && !text.is_empty() => {
                return Err(Failure::new(Code::OutputLimit, "The parser wrote too much."));
            }
            Chunk::Text(text) => self.text += &text,
            Chunk::Custom(event) if event.0 == "verdict" => self.verdict = Gap::deserialize(&event.1).ok(),
            _ => {}
        }
        Ok(())
    }

    fn poll_flush(&mut self, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }
}
