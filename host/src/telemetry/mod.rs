//! What operators see: the log, the audit trail, metrics and traces.

mod config;
mod export;
mod log;
mod metrics;
mod otlp;
mod record;
mod run_log;
mod spans;
mod stderr;

use std::sync::atomic::Ordering;

pub use config::TelemetryConfig;
pub use export::flush;
pub use helix_sandbox::trace::TRACEPARENT;
pub use log::init_log;
pub use metrics::{count_refusal, metrics_text};
pub use record::RunRecord;
pub use run_log::RunLog;
pub use spans::SpanContext;
pub use stderr::finish_log;

use crate::settings::Mistake;

/// Switches on what the settings ask for. Where traces go is fixed by the first call that names a place.
pub fn start(config: &TelemetryConfig) -> Result<(), Mistake> {
    if let Some(destination) = config.destination()? {
        export::start(destination);
        _ = helix_sandbox::trace::CURRENT.set(spans::current_traceparent);
    }
    record::AUDIT.store(config.audit, Ordering::Relaxed);
    Ok(())
}

/// Whether the log is so far behind that another run could not be audited.
pub fn audit_is_stuck() -> bool {
    record::AUDIT.load(Ordering::Relaxed) && stderr::is_backed_up()
}
