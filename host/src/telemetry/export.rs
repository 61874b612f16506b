//! Sends finished spans to an OTLP receiver in batches. A receiver that is slow or down loses
//! spans, and holds up no run.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::ensure;
use http::header::CONTENT_TYPE;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::config::Destination;
use super::metrics::METRICS;
use super::otlp::{Span, Value, export_request};
use crate::outbound::http_client;

/// Some 2 MB as protobuf, which is within what receivers take in one request.
const MAX_WAITING_SPANS: usize = 4096;
/// So many are worth a request without waiting for the interval.
const BATCH_SPANS: usize = 512;
const INTERVAL: Duration = Duration::from_secs(1);
/// The default of OpenTelemetry's own SDKs.
const TIMEOUT: Duration = Duration::from_secs(10);

pub static EXPORTER: OnceLock<Exporter> = OnceLock::new();

pub struct Exporter {
    pub destination: Destination,
    waiting: Mutex<Vec<Span>>,
    has_a_batch: Notify,
    /// Held during a request, so that a flush also waits for one that is under way.
    sending: tokio::sync::Mutex<()>,
}

pub fn start(destination: Destination) {
    EXPORTER.get_or_init(|| {
        tokio::spawn(async {
            let exporter = EXPORTER.wait();
            loop {
                _ = tokio::time::timeout(INTERVAL, exporter.has_a_batch.notified()).await;
                exporter.send_waiting().await;
            }
        });
        Exporter { destination, waiting: Mutex::default(), has_a_batch: Notify::new(), sending: Default::default() }
    });
}

/// Sends what is waiting, or gives up after `patience`.
pub async fn flush(patience: Duration) {
    if let Some(exporter) = EXPORTER.get() {
        _ = tokio::time::timeout(patience, exporter.send_waiting()).await;
    }
}

impl Exporter {
    pub fn add(&self, span: Span) {
        let mut waiting = self.waiting.lock();
        if waiting.len() == MAX_WAITING_SPANS {
            METRICS.spans_dropped.inc();
            return;
        }
        waiting.push(span);
        if waiting.len() == BATCH_SPANS {
            self.has_a_batch.notify_one();
        }
    }

    async fn send_waiting(&self) {
        let _sending = self.sending.lock().await;
        let spans = std::mem::take(&mut *self.waiting.lock());
        let count = spans.len();
        if count > 0
            && let Err(error) = self.send(spans).await
        {
            METRICS.spans_dropped.inc_by(count as u64);
            tracing::warn!("Could not export {count} spans; the receiver must speak OTLP over HTTP: {error:#}");
        }
    }

    async fn send(&self, spans: Vec<Span>) -> anyhow::Result<()> {
        let Destination { url, headers, resource, .. } = &self.destination;
        let resource = resource.iter().map(|(key, value)| (key.as_str(), Value::Text(value.to_string())));
        let body = export_request(resource, &spans);
        drop(spans);
        let request = http_client(url)?.post(url.clone()).headers(headers.clone()).timeout(TIMEOUT);
        let request = request.header(CONTENT_TYPE, "application/x-protobuf");
        let response = request.body(body).send().await;
        // The URL may hold a key.
        let status = response.map_err(reqwest::Error::without_url)?.status();
        ensure!(status.is_success(), "it answered {status}");
        Ok(())
    }
}
