//! The tools in this pipeline's `tools:`, and the front end's own.

use crate::model::Tool;
use crate::{Error, Reply, Result, ToolCall, host};

/// What to offer a model.
pub async fn available() -> Result<Vec<Tool>> {
    host::tools::available().await.map_err(Error::from_host)
}

/// Starts a call. The reply holds any state changes and surfaces that the tool makes, then: a tool result, also for a
/// tool that failed; an interrupt, if the call needs approval; or neither, if the front end is to run it. Put those
/// chunks in your own output.
pub fn call(call: &ToolCall) -> Reply {
    Reply::new(host::tools::call(call))
}

/// The calls whose approval the user has just given or refused. Pass each to [`call`], which runs it once or reports
/// the refusal.
pub async fn answered() -> Result<Vec<ToolCall>> {
    host::tools::answered().await.map_err(Error::from_host)
}
