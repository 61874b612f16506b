//! Prometheus metrics. A run touches them once, as it ends.

use std::sync::LazyLock;
use std::time::Duration;

use helix_exchange::{Code, Usage};
use parking_lot::Mutex;
use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

const PREFIX: &str = "helix";
/// From a pipeline that answers by itself to the default deadline.
const SECONDS: [f64; 15] = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0, 180.0, 600.0];
/// A guest that is granted a whole provider chooses the names, and each would be a series for ever.
const MAX_MODELS: usize = 200;
const MAX_MODEL_BYTES: usize = 256;

type Labels<const N: usize> = [(&'static str, String); N];

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    registry: Registry,
    runs: Family<Labels<3>, Counter>,
    duration: Family<Labels<1>, Histogram>,
    first_token: Family<Labels<1>, Histogram>,
    tokens: Family<Labels<3>, Counter>,
    refusals: Family<Labels<1>, Counter>,
    models: Mutex<Vec<String>>,
    pub log_lines_dropped: Counter,
    pub spans_dropped: Counter,
}

fn register<M: prometheus_client::registry::Metric + Clone>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    metric: M,
) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    fn new() -> Metrics {
        let mut registry = Registry::with_prefix(PREFIX);
        let times = || Family::new_with_constructor((|| Histogram::new(SECONDS)) as fn() -> Histogram);
        let all = &mut registry;
        Metrics {
            runs: register(all, "runs", "Runs that have ended", Family::default()),
            duration: register(all, "run_duration_seconds", "From admission to the last event", times()),
            first_token: register(all, "time_to_first_token_seconds", "From admission to the first output", times()),
            tokens: register(all, "tokens", "Model tokens that ended runs used", Family::default()),
            refusals: register(all, "refusals", "Requests that were answered with an error", Family::default()),
            log_lines_dropped: register(
                all,
                "log_lines_dropped",
                "Lines that the log had no room for",
                Counter::default(),
            ),
            spans_dropped: register(all, "spans_dropped", "Spans that could not be exported", Counter::default()),
            models: Mutex::default(),
            registry,
        }
    }

    pub fn count_run(
        &self,
        workflow: &str,
        outcome: &str,
        code: Option<Code>,
        took: Duration,
        first: Option<Duration>,
    ) {
        let workflow = [("workflow", workflow.to_owned())];
        self.duration.get_or_create(&workflow).observe(took.as_secs_f64());
        if let Some(first) = first {
            self.first_token.get_or_create(&workflow).observe(first.as_secs_f64());
        }
        let ([workflow], code) = (workflow, code.map(|code| code.to_string()).unwrap_or_default());
        self.runs.get_or_create(&[workflow, ("outcome", outcome.into()), ("code", code)]).inc();
    }

    pub fn count_tokens(&self, usage: &Usage) {
        let model = if self.has_series_for(&usage.model) { &usage.model } else { "other" };
        let mut labels = [("provider", usage.provider.clone()), ("model", model.into()), ("type", String::new())];
        for (kind, tokens) in [("output", usage.output_tokens), ("input", usage.input_tokens)] {
            kind.clone_into(&mut labels[2].1);
            self.tokens.get_or_create(&labels).inc_by(tokens);
        }
    }

    fn has_series_for(&self, model: &String) -> bool {
        let mut models = self.models.lock();
        if !models.contains(model) && models.len() < MAX_MODELS && model.len() <= MAX_MODEL_BYTES {
            models.push(model.clone());
        }
        models.contains(model)
    }
}

pub fn count_refusal(code: Code) {
    METRICS.refusals.get_or_create(&[("code", code.to_string())]).inc();
}

/// Every metric, in the OpenMetrics text format. `levels` has each gauge's name, help and value.
pub fn metrics_text(levels: &[(&str, &str, usize)], guest_cpu: Duration) -> String {
    let mut now = Registry::with_prefix(PREFIX);
    for (name, help, level) in levels {
        now.register(*name, *help, ConstGauge::new(*level as i64));
    }
    let guest_cpu = ConstCounter::new(guest_cpu.as_secs_f64());
    now.register("guest_cpu_seconds", "CPU time that guests have used", guest_cpu);
    let mut text = String::new();
    let written = [&METRICS.registry, &now].into_iter().try_for_each(|registry| encode_registry(&mut text, registry));
    written.and_then(|()| encode_eof(&mut text)).expect("a String takes any write");
    text
}
