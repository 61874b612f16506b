//! The reply to a click.

use axum::Json;
use axum::response::{IntoResponse, Response};
use helix_exchange::{Event, Failure, Outcome};
use http::{HeaderMap, header};
use serde_json::Value;
use serde_json::value::RawValue;

use super::encoder::Encoder;
use super::stream::Stream;
use crate::protocol::sse;
use crate::run::Subscription;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Whatever the workflow gave, as JSON.
    Body,
    /// A list of A2UI messages, which also shows text and errors.
    Messages,
    Stream,
}

impl Form {
    pub fn accepted(headers: &HeaderMap) -> Form {
        let accept = headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok()).unwrap_or_default();
        match accept {
            _ if accept.contains("text/event-stream") => Form::Stream,
            _ if accept.contains("application/a2ui+json") => Form::Messages,
            _ => Form::Body,
        }
    }

    pub async fn respond(self, run: Subscription, encoder: Encoder) -> Result<Response, Failure> {
        if self == Form::Stream {
            return Ok(sse::response(run, Stream::new(encoder, None)));
        }
        let events = collect(run).await;
        let outcome = if let Some(Event::Ended(ending)) = events.last() { Some(&ending.outcome) } else { None };
        let draws = events.iter().any(|event| matches!(event, Event::Drawn(_)));
        match outcome {
            Some(Outcome::Failed(failure)) if self == Form::Body => Err(failure.clone()),
            Some(Outcome::Success(_) | Outcome::Cancelled) if self == Form::Body && !draws => Ok(body(&events)),
            _ => Ok(messages(&events, encoder)),
        }
    }
}

/// The events that a reply can show, with each message's text joined.
async fn collect(run: Subscription) -> Vec<Event> {
    let mut events = Vec::new();
    run.for_each(|event| match (event, events.last_mut()) {
        (Event::Text(more), Some(Event::Text(text))) => text.push_str(more),
        (
            Event::TextStart(_)
            | Event::JsonStart(_)
            | Event::Text(_)
            | Event::TextEnd
            | Event::Drawn(_)
            | Event::Ended(_),
            _,
        ) => {
            events.push(event.clone());
        }
        _ => {}
    })
    .await;
    events
}

/// Each message is written out at once, since as a tree it takes many times the memory.
fn messages(events: &[Event], mut encoder: Encoder) -> Response {
    let (mut list, mut ready, mut separator) = (sse::Frames::default(), Vec::new(), "");
    list.raw("[");
    for event in events {
        encoder.encode(event, &mut ready);
        for message in ready.drain(..) {
            list.raw(std::mem::replace(&mut separator, ",")).json(&message);
        }
    }
    list.raw("]");
    ([(header::CONTENT_TYPE, "application/json")], list.into_bytes()).into_response()
}

/// The workflow's last JSON value, or else its text as a string.
fn body(events: &[Event]) -> Response {
    let json = events.windows(2).rev().find_map(|pair| match pair {
        [Event::JsonStart(_), Event::Text(json)] => serde_json::from_str::<&RawValue>(json).ok(),
        _ => None,
    });
    if let Some(json) = json {
        return Json(json).into_response();
    }
    let texts =
        events.iter().filter_map(|event| if let Event::Text(text) = event { Some(text.as_str()) } else { None });
    let texts: Vec<_> = texts.collect();
    Json(if texts.is_empty() { Value::Null } else { texts.join("\n\n").into() }).into_response()
}
