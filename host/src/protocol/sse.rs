//! Server-sent events: the frames, and the response that follows a run.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use helix_exchange::Event;
use http::{HeaderName, HeaderValue, header};
use http_body::Frame;
use serde::Serialize;
use tokio::time::{Instant, Sleep};

use crate::run::Subscription;

/// Under the idle timeout of common proxies. A write is also how a dead peer is found.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// A protocol's way of writing events.
pub trait Encoder: Send + Unpin + 'static {
    fn encode(&mut self, event: &Event, frames: &mut Frames);

    /// Called after the events that were ready together.
    fn flush(&mut self, _frames: &mut Frames) {}
}

/// Bytes for the wire. A frame's data is one line of JSON.
#[derive(Default)]
pub struct Frames(Vec<u8>);

impl Frames {
    pub fn data(&mut self, value: &(impl Serialize + ?Sized)) {
        self.raw("data: ").json(value).raw("\n\n");
    }

    /// For what the caller knows to be safe: fixed text, or what `json` made earlier.
    pub fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(text.as_ref());
        self
    }

    pub fn json(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut self.0, OneLineJson))
            .expect("events have only string keys, and a Vec takes any write");
        self
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

/// Also escapes U+0085, U+2028 and U+2029, on which some clients split lines.
struct OneLineJson;

impl serde_json::ser::Formatter for OneLineJson {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let mut written = 0;
        if !fragment.is_ascii() {
            for (at, line_break) in fragment.match_indices(['\u{85}', '\u{2028}', '\u{2029}']) {
                writer.write_all(&fragment.as_bytes()[written..at])?;
                line_break.encode_utf16().try_for_each(|unit| write!(writer, "\\u{unit:04x}"))?;
                written = at + line_break.len();
            }
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }
}

/// Streams a run. The response owns the subscription, so a client that leaves ends the run.
pub fn response(run: Subscription, encoder: impl Encoder) -> Response {
    with_headers(Body::new(EventStream { run: Some(run), encoder, keep_alive: None }))
}

/// A stream whose frames are all known.
pub fn whole(frames: Frames) -> Response {
    with_headers(frames.0.into())
}

fn with_headers(body: Body) -> Response {
    let mut response = Response::new(body);
    let headers = response.headers_mut();
    // With CORS's two. Hyper keeps the map for as long as the connection lives.
    headers.reserve(5);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(const { HeaderName::from_static("x-accel-buffering") }, HeaderValue::from_static("no"));
    response
}

struct EventStream<E> {
    run: Option<Subscription>,
    encoder: E,
    keep_alive: Option<Pin<Box<Sleep>>>,
}

impl<E: Encoder> http_body::Body for EventStream<E> {
    type Data = Bytes;
    type Error = Infallible;

    /// All that is ready goes out as one write, and nothing waits for more.
    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let EventStream { run, encoder, keep_alive } = self.get_mut();
        let mut frames = Frames::default();
        while frames.0.is_empty() {
            let Some(subscription) = run else { return Poll::Ready(None) };
            let encode = |event: &Event| {
                frames.0.reserve(256);
                encoder.encode(event, &mut frames);
            };
            match subscription.poll_events(context, encode) {
                Poll::Ready(finished) => {
                    encoder.flush(&mut frames);
                    run.take_if(|_| finished);
                }
                Poll::Pending => {
                    let timer = keep_alive.get_or_insert_with(|| Box::pin(tokio::time::sleep(KEEP_ALIVE)));
                    ready!(timer.as_mut().poll(context));
                    frames.raw(": keep-alive\n\n");
                }
            }
        }
        if let Some(timer) = keep_alive {
            timer.as_mut().reset(Instant::now() + KEEP_ALIVE);
        }
        Poll::Ready(Some(Ok(Frame::data(frames.0.into()))))
    }

    fn is_end_stream(&self) -> bool {
        self.run.is_none()
    }
}
