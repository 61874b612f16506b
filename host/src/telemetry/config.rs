//! `telemetry:`, and the standard `OTEL_` variables that stand in for it.

use std::collections::BTreeMap;

use http::HeaderMap;
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::outbound::{header_map, http_url};
use crate::settings::{Located, Mistake, Text};

const TRACES_PATH: &str = "/v1/traces";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct TelemetryConfig {
    /// Logs each run's prompt and answer.
    pub audit: bool,
    traces: TracesConfig,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct TracesConfig {
    /// An OTLP/HTTP receiver, such as `http://localhost:4318`. By default `OTEL_EXPORTER_OTLP_ENDPOINT`, or no traces.
    endpoint: Option<Text>,
    /// Sent with each export. By default `OTEL_EXPORTER_OTLP_HEADERS`.
    headers: BTreeMap<String, Text>,
    /// By default `OTEL_SERVICE_NAME`, or `helix-wasm-host`.
    service_name: Option<Text>,
    /// The share of runs to trace, from 0 to 1, of those that bring no `traceparent`. By default, all.
    sample: Option<Located<f64>>,
}

pub struct Destination {
    pub url: Url,
    pub headers: HeaderMap,
    /// The attributes that say which service this is.
    pub resource: BTreeMap<String, Text>,
    pub sample: f64,
}

impl TelemetryConfig {
    pub fn check(&self) -> Result<(), Mistake> {
        self.destination().map(drop)
    }

    pub(super) fn destination(&self) -> Result<Option<Destination>, Mistake> {
        let traces = &self.traces;
        if let Some(sample) = traces.sample.as_ref().filter(|sample| !(0.0..=1.0).contains(&sample.value)) {
            return Err(sample.mistake("`sample` must be from 0 to 1"));
        }
        let Some(url) = traces.url()? else { return Ok(None) };
        let mut headers = pairs("OTEL_EXPORTER_OTLP_HEADERS");
        headers.extend(pairs("OTEL_EXPORTER_OTLP_TRACES_HEADERS").into_iter().chain(traces.headers.clone()));
        let mut resource = BTreeMap::from([
            ("service.name".into(), Text::literal(env!("CARGO_PKG_NAME"))),
            ("service.version".into(), Text::literal(env!("CARGO_PKG_VERSION"))),
        ]);
        resource.extend(pairs("OTEL_RESOURCE_ATTRIBUTES"));
        let name = traces.service_name.clone().or_else(|| variable("OTEL_SERVICE_NAME"));
        resource.extend(name.map(|name| ("service.name".into(), name)));
        let sample = traces.sample.as_ref().map_or(1.0, |sample| sample.value);
        Ok(Some(Destination { url, headers: header_map(&headers)?, resource, sample }))
    }
}

impl TracesConfig {
    fn url(&self) -> Result<Option<Url>, Mistake> {
        let below = |mut url: Url| {
            let base = url.path().trim_end_matches('/').trim_end_matches(TRACES_PATH);
            url.set_path(&format!("{base}{TRACES_PATH}"));
            url
        };
        if let Some(endpoint) = &self.endpoint {
            return http_url(endpoint, "endpoint").map(below).map(Some);
        }
        let is = |name, value: &str| variable(name).is_some_and(|text| text.as_str().eq_ignore_ascii_case(value));
        if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
            return Ok(None);
        }
        let url_in = |name| variable(name).map(|text| http_url(&text, name)).transpose();
        Ok(url_in("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")?.or(url_in("OTEL_EXPORTER_OTLP_ENDPOINT")?.map(below)))
    }
}

fn variable(name: &str) -> Option<Text> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(Text::literal)
}

/// A variable of the form `a=1,b=2`, with percent-encoded values.
fn pairs(name: &str) -> BTreeMap<String, Text> {
    let list = std::env::var(name).unwrap_or_default();
    let decode = |value: &str| Text::literal(percent_decode_str(value.trim()).decode_utf8_lossy());
    list.split(',')
        .filter_map(|pair| pair.split_once('='))
        .map(|(key, value)| (key.trim().into(), decode(value)))
        .collect()
}
