//! The log on stderr: its level, its format, and a cap on lines that clients and guests can cause.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use helix_sandbox::trace;
use parking_lot::Mutex;
use tracing::callsite::Identifier;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata};
use tracing_subscriber::filter::{FilterExt, LevelFilter, filter_fn};
use tracing_subscriber::layer::{Context, Filter, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer};

use super::metrics::METRICS;
use super::record::AUDIT_TARGET;
use super::run_log::RunLogLayer;
use super::spans::Spans;
use super::stderr::STDERR;

/// Lines from one place in the code in one period: plenty to see what is wrong, while an outage
/// that fails thousands of runs a second cannot fill a disk.
const MAX_LINES: u64 = 1000;
const PERIOD: Duration = Duration::from_secs(10);

/// `HELIX_LOG` sets the level, and `HELIX_LOG_FORMAT=json` makes each line an object.
pub fn init_log() {
    let wanted = std::env::var("HELIX_LOG").unwrap_or_default();
    // The MCP client logs servers' errors with any key that they echo. The audit trail has a switch
    // of its own, and a quieter log must not lose it.
    let levels = EnvFilter::new(format!("info,rmcp=off,{wanted},{AUDIT_TARGET}=info"));
    let lines = tracing_subscriber::fmt::layer().with_writer(STDERR);
    let format = std::env::var("HELIX_LOG_FORMAT").unwrap_or_default().to_lowercase();
    let lines = match format.as_str() {
        "json" => lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
        _ => lines.with_target(false).with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    let spans = filter_fn(|it| it.is_span() && it.target() == trace::TARGET).with_max_level_hint(LevelFilter::INFO);
    let of_runs =
        filter_fn(|it| it.is_event() && it.fields().field("run").is_some()).with_max_level_hint(LevelFilter::DEBUG);
    let subscriber = tracing_subscriber::registry().with(lines.with_filter(levels.and(Capped)));
    subscriber.with(Spans.with_filter(spans)).with(RunLogLayer.with_filter(of_runs)).init();
    if wanted.split(',').any(|part| !part.contains('=') && part.parse::<LevelFilter>().is_err()) {
        tracing::warn!("HELIX_LOG takes a level (error, warn, info, debug, trace or off), and pairs such as guest=off");
    }
    if !matches!(format.as_str(), "" | "text" | "json") {
        tracing::warn!("HELIX_LOG_FORMAT must be `text` or `json`");
    }
}

/// Lets through events, but not spans, and no more than [`MAX_LINES`] of any warning or guest's line.
struct Capped;

static LINES_THIS_PERIOD: LazyLock<Mutex<HashMap<Identifier, u64>>> = LazyLock::new(|| {
    _ = std::thread::Builder::new().name("log".into()).spawn(|| {
        loop {
            std::thread::sleep(PERIOD);
            let dropped: u64 = LINES_THIS_PERIOD.lock().drain().map(|(_, lines)| lines.saturating_sub(MAX_LINES)).sum();
            if dropped > 0 {
                tracing::warn!("Dropped {dropped} log lines in {PERIOD:?}, after {MAX_LINES} of each kind");
            }
        }
    });
    Mutex::default()
});

impl<S> Filter<S> for Capped {
    fn enabled(&self, metadata: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        !metadata.is_span()
    }

    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.is_span() { Interest::never() } else { Interest::always() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::TRACE)
    }

    fn event_enabled(&self, event: &Event<'_>, _: &Context<'_, S>) -> bool {
        let metadata = event.metadata();
        let can_flood = match metadata.target() {
            "guest" => true,
            // These are the operator's own `log` steps.
            "workflow" => false,
            _ => *metadata.level() <= Level::WARN,
        };
        if !can_flood
            || *LINES_THIS_PERIOD.lock().entry(metadata.callsite()).and_modify(|lines| *lines += 1).or_insert(1)
                <= MAX_LINES
        {
            return true;
        }
        METRICS.log_lines_dropped.inc();
        false
    }
}
