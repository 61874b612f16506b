//! Turns `tracing` spans into OpenTelemetry's, and reads and writes W3C `traceparent`.
//!
//! A span's fields are its attributes, but for `otel.name`, `otel.kind` (`server` or `client`) and
//! `otel.parent`, a `traceparent`. The `server` span is a run; any other counts only inside one.

use std::fmt;
use std::time::SystemTime;

use http::HeaderValue;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Span, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, Registry};

use super::export::EXPORTER;
use super::otlp::{self, Value};

/// Names come from models and clients too, which could make them as long as they like.
const MAX_TEXT_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpanContext {
    trace: u128,
    span: u64,
    pub is_sampled: bool,
}

impl SpanContext {
    pub fn parse(traceparent: &str) -> Option<SpanContext> {
        let mut fields = traceparent.split('-');
        let mut next = |digits: usize| {
            let is_hex =
                |field: &&str| field.len() == digits && field.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(fields.next().filter(is_hex)?, 16).ok()
        };
        let (version, trace, span, flags) = (next(2)?, next(32)?, next(16)?, next(2)?);
        // Later versions may add fields.
        let is_valid = version != 0xff && trace != 0 && span != 0 && (version > 0 || fields.next().is_none());
        is_valid.then_some(SpanContext { trace, span: span as u64, is_sampled: flags & 1 == 1 })
    }
}

impl fmt::Display for SpanContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "00-{:032x}-{:016x}-{:02x}", self.trace, self.span, u8::from(self.is_sampled))
    }
}

pub fn current_traceparent() -> Option<HeaderValue> {
    let context = Span::current().with_subscriber(|(id, subscriber)| {
        let current = subscriber.downcast_ref::<Registry>()?.span(id)?;
        current.scope().find_map(|span| span.extensions().get::<SpanContext>().copied())
    });
    context??.to_string().try_into().ok()
}

pub struct Spans;

struct Open {
    span: otlp::Span,
    parent: Option<SpanContext>,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spans {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let parent = span.parent().and_then(|parent| parent.extensions().get().copied());
        let started = otlp::Span { kind: otlp::KIND_INTERNAL, start_unix_nanos: now(), ..Default::default() };
        let mut open = Open { span: started, parent };
        attributes.record(&mut open);
        if open.parent.is_none() && open.span.kind != otlp::KIND_SERVER {
            return;
        }
        let trace = open.parent.map_or_else(|| uuid::Uuid::new_v4().as_u128(), |parent| parent.trace);
        let own = SpanContext { trace, span: fastrand::u64(1..), is_sampled: true };
        (open.span.trace, open.span.id, open.span.parent) = (trace, own.span, open.parent.map(|parent| parent.span));
        let mut extensions = span.extensions_mut();
        extensions.insert(own);
        extensions.insert(open);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(open) = span.extensions_mut().get_mut::<Open>()
        {
            values.record(open);
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let open = context.span(&id).and_then(|span| span.extensions_mut().remove::<Open>());
        if let Some((open, exporter)) = open.zip(EXPORTER.get()) {
            exporter.add(otlp::Span { end_unix_nanos: now(), ..open.span });
        }
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

impl Open {
    fn set(&mut self, field: &Field, value: Value) {
        self.span.has_failed |= field.name() == "error.type";
        self.span.attributes.retain(|(earlier, _)| *earlier != field.name());
        self.span.attributes.push((field.name(), value));
    }
}

impl Visit for Open {
    fn record_str(&mut self, field: &Field, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        match field.name() {
            "otel.name" => self.span.name = text.to_owned(),
            "otel.kind" => self.span.kind = if text == "server" { otlp::KIND_SERVER } else { otlp::KIND_CLIENT },
            "otel.parent" => self.parent = SpanContext::parse(text),
            _ => self.set(field, Value::Text(text.to_owned())),
        }
    }

    fn record_u64(&mut self, field: &Field, number: u64) {
        self.set(field, Value::Integer(number));
    }

    fn record_f64(&mut self, field: &Field, number: f64) {
        self.set(field, Value::Double(number));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

#[cfg(test)]
mod tests {
    use super::SpanContext;

    #[test]
    fn only_a_well_formed_traceparent_is_followed() {
        let good = "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01";
        assert_eq!(SpanContext::parse(good).unwrap().to_string(), good);
        assert!(SpanContext::parse(&format!("01{}-later", &good[2..])).is_some());
        let no_span = good.replace("00f067aa0ba902b7", "0000000000000000");
        for bad in [&good[1..], &good.to_uppercase(), &format!("{good}-"), &format!("ff{}", &good[2..]), &no_span, ""] {
            assert_eq!(SpanContext::parse(bad), None, "{bad}");
        }
    }
}
