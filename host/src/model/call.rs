//! One model call: its attempts, its fallbacks and its stream.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use helix_exchange::{ChatRequest, Failure, RunScope, Sink, Turn};
use http::Method;
use http_body_util::BodyExt;
use reqwest::{Request, Response};
use tokio::time::{Instant, sleep, timeout};

use super::config::Api;
use super::draft::Draft;
use super::fault::{Fault, LONGEST_BACKOFF, Refusal};
use super::media::Sending;
use super::prompt::Prompt;
use super::provider::Model;
use super::sse::DataLines;
use super::{anthropic, openai};
use crate::outbound::http_client;

/// The longest `Retry-After` that the vendors' SDKs obey.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// Error bodies are a few hundred bytes, unless a proxy sends a web page.
const MAX_ERROR_BYTES: usize = 16 * 1024;
/// The end of a body follows its last event at once, or the connection is not worth keeping.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Tries each model of the chain until one begins to answer.
pub async fn chat(
    chain: Arc<[Model]>,
    scope: Arc<RunScope>,
    request: ChatRequest,
    out: &mut dyn Sink,
) -> Result<Turn, Failure> {
    let prompt = Prompt::new(request)?;
    let mut attempts = Attempts { chain: &chain, retries: 0, sending: Sending::Everything };
    let (mut stream, mut draft) = loop {
        let model = &attempts.chain[0];
        // Boxed, so that an open stream does not keep the memory that sending needs.
        let fault = match Box::pin(send(model, &prompt, attempts.sending)).await {
            Err(fault) => fault,
            Ok(response) => {
                let mut stream = Stream::new(model, response);
                let mut draft = Draft::new(out, &scope, model, prompt.used_call_ids.clone(), prompt.estimated_tokens());
                match stream.read_until(&mut draft, |draft| draft.has_output).await {
                    Ok(()) => break (stream, draft),
                    Err(fault) if draft.has_output => return Err(report(&scope, model, &fault)),
                    Err(fault) => fault,
                }
            }
        };
        let failure = report(&scope, model, &fault);
        let wait = attempts.after(&fault, &prompt).ok_or(failure)?;
        Box::pin(sleep(wait)).await;
    };
    drop(prompt);
    let turn = stream.read_until(&mut draft, |_| false).await.and_then(|()| draft.finish());
    let turn = turn.map_err(|fault| report(&scope, stream.model, &fault))?;
    stream.keep_connection();
    Ok(turn)
}

fn report(scope: &RunScope, model: &Model, fault: &Fault) -> Failure {
    let (provider, detail) = (&model.provider.id, fault.detail(model));
    tracing::warn!(run = %scope.run_id, provider, model = model.name, detail, "a model call failed");
    fault.failure(model)
}

struct Attempts<'a> {
    /// The model being tried, then those left.
    chain: &'a [Model],
    retries: u8,
    sending: Sending,
}

impl Attempts<'_> {
    /// Sets up the next attempt and says how long to wait for it. None gives up.
    fn after(&mut self, fault: &Fault, prompt: &Prompt) -> Option<Duration> {
        let (model, fallbacks) = self.chain.split_first()?;
        match fault {
            Fault::Host(_) => return None,
            Fault::Refused(refusal) if self.adapt(refusal, prompt) => return Some(Duration::ZERO),
            _ => {}
        }
        let patience = if fallbacks.is_empty() { LONGEST_WAIT } else { LONGEST_BACKOFF };
        let wait = fault.retry_after(self.retries).filter(|wait| *wait <= patience);
        if wait.is_some() && self.retries < model.provider.retries {
            self.retries += 1;
            return wait;
        }
        *self = Attempts { chain: fallbacks, retries: 0, sending: Sending::Everything };
        (!fallbacks.is_empty()).then_some(Duration::ZERO)
    }

    /// Changes the request if the refusal says what the server would take.
    fn adapt(&mut self, refusal: &Refusal, prompt: &Prompt) -> bool {
        if let Some(dialect) = refusal.dialect.corrected(refusal.status, &refusal.body) {
            *self.chain[0].provider.dialect.lock() = dialect;
            return true;
        }
        let fewer = self.sending.fewer(prompt.files()).filter(|_| refusal.is_about_files());
        fewer.map(|fewer| self.sending = fewer).is_some()
    }
}

async fn send(model: &Model, prompt: &Prompt, sending: Sending) -> Result<Response, Fault> {
    let provider = &model.provider;
    if let Some(reason) = &provider.unusable {
        return Err(Fault::Unusable(reason.clone()));
    }
    let dialect = *provider.dialect.lock();
    let body = match provider.api {
        Api::OpenAi => model.encode(&openai::Request::new(model, prompt, sending, dialect)),
        Api::Anthropic => model.encode(&anthropic::Request::new(model, prompt, sending)),
    };
    let mut request = Request::new(Method::POST, provider.url.clone());
    *request.headers_mut() = model.headers.clone();
    super::trace::attempt(model, request.headers_mut());
    *request.body_mut() = Some(body?.into());
    let client = http_client(&provider.url)?;
    let exchange = async {
        let mut response = client.execute(request).await.map_err(|error| Fault::Unreachable(error.without_url()))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
        Err(Fault::Refused(Box::new(Refusal {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: String::from_utf8_lossy(&body).into_owned(),
            dialect,
        })))
    };
    timeout(provider.timeout, exchange).await.unwrap_or(Err(Fault::Silent))
}

enum Decoder {
    OpenAi(openai::Decoder),
    Anthropic(anthropic::Decoder),
}

struct Stream<'a> {
    model: &'a Model,
    body: reqwest::Body,
    lines: DataLines,
    decoder: Decoder,
}

impl<'a> Stream<'a> {
    fn new(model: &'a Model, response: Response) -> Self {
        let decoder = match model.provider.api {
            Api::OpenAi => Decoder::OpenAi(openai::Decoder::default()),
            Api::Anthropic => Decoder::Anthropic(anthropic::Decoder::default()),
        };
        // The headers go, since they would pin the connection's first read buffer.
        Stream { model, body: response.into(), lines: DataLines::default(), decoder }
    }

    /// Reads, with one flush for each network read, until the answer ends or `enough` says so.
    async fn read_until(&mut self, draft: &mut Draft<'_>, enough: fn(&Draft<'_>) -> bool) -> Result<(), Fault> {
        let patience = self.model.provider.timeout;
        let mut silence = pin!(sleep(patience));
        while !draft.is_done && !enough(draft) {
            let frame = tokio::select! {
                biased;
                frame = self.body.frame() => frame,
                () = &mut silence => return Err(Fault::Silent),
            };
            match frame {
                Some(Ok(frame)) => self.decode(&frame.into_data().unwrap_or_default(), draft)?,
                None | Some(Err(_)) => {
                    // The last line may lack its line break, or be only half there.
                    if let Err(fault @ (Fault::InStream(_) | Fault::Host(_))) = self.decode(b"\n", draft) {
                        return Err(fault);
                    }
                    if !draft.is_done && draft.stop_reason.is_none() {
                        return Err(Fault::Cut);
                    }
                    draft.is_done = true;
                }
            }
            draft.flush().await?;
            if let Some(deadline) = Instant::now().checked_add(patience).filter(|_| !draft.is_done) {
                silence.as_mut().reset(deadline);
            }
        }
        Ok(())
    }

    fn decode(&mut self, bytes: &[u8], draft: &mut Draft<'_>) -> Result<(), Fault> {
        self.lines.feed(bytes, |data| match &mut self.decoder {
            _ if draft.is_done => Ok(()),
            Decoder::OpenAi(decoder) => decoder.read(data, draft),
            Decoder::Anthropic(decoder) => decoder.read(data, draft),
        })
    }

    /// A connection goes back to the pool only once its body has been read to the end.
    fn keep_connection(self) {
        let mut body = self.body;
        tokio::spawn(timeout(DRAIN_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
}
