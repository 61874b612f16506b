//! The tools that a guest may call.

mod approvals;
mod arguments;
mod builtin;
mod call;
mod config;
mod entry;
mod mcp;
mod offer;
mod output;
mod trace;

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use helix_exchange::{Exchange, Failure, Reply, Sink, Tool, ToolCall};

pub use config::{ToolConfig, ToolOptions};

use crate::settings::{Located, Mistake};
use crate::surface::MediaPolicy;
use approvals::Approvals;
use call::Call;
use config::Builtin;
use entry::{Entry, Kind};

/// The pipelines, workflows and agents that a tool's `target` can name.
#[async_trait]
pub trait Targets: Send + Sync {
    /// What the target says of itself. Its name is not used, and its parameters may be null.
    async fn describe(&self, target: &str) -> Result<Option<Tool>, Failure>;

    async fn call(&self, target: &str, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure>;
}

/// One agent's or pipeline's tools.
pub struct Toolbox {
    /// Its target, such as `agent://helper`.
    owner: String,
    entries: Vec<Entry>,
    media: MediaPolicy,
}

impl Toolbox {
    pub fn new(owner: &str, configs: &[ToolConfig], options: ToolOptions) -> Result<Toolbox, Mistake> {
        let mut entries = configs.iter().map(Entry::new).collect::<Result<Vec<_>, _>>()?;
        let mut names = HashSet::new();
        for (place, entry) in entries.iter().enumerate() {
            if let Some(name) = entry.written_names().into_iter().find(|name| !names.insert(name.clone())) {
                return Err(entry.mistake(format!("two tools are called `{name}`; give one a `name` or a `prefix`")));
            }
            let is_whole = |entry: &Entry| entry.config.only.is_empty() && entry.config.prefix.is_none();
            if is_whole(entry) && entries[..place].iter().any(|other| other.shares_server(entry) && is_whole(other)) {
                return Err(
                    entry.mistake("this MCP server is listed twice; say under `only` which tools are meant".into())
                );
            }
        }
        let draws = entries.iter().any(|entry| matches!(entry.kind, Kind::Builtin(Builtin::Draw)));
        if options.draw && !draws && !names.contains(Builtin::Draw.name()) {
            let builtin = Some(Located::unwritten(Builtin::Draw));
            entries.push(Entry::new(&ToolConfig { builtin, ..ToolConfig::default() })?);
        }
        let mut media = MediaPolicy::default();
        for source in &options.media {
            media.allow(source.as_str()).map_err(|reason| source.mistake(reason))?;
        }
        Ok(Toolbox { owner: owner.to_owned(), entries, media })
    }

    /// The configured tools, then those of the front end's that have another name.
    pub async fn available(&self, targets: &Arc<dyn Targets>, exchange: &Exchange) -> Result<Vec<Tool>, Failure> {
        let offers =
            self.entries.iter().map(|entry| offer::offers(entry, &self.media, &self.entries, &**targets, exchange));
        let configured = try_join_all(offers).await?.into_iter().flatten().map(|offer| offer.tool);
        let mut names = HashSet::new();
        Ok(configured.chain(offer::front_end_tools(exchange)).filter(|tool| names.insert(tool.name.clone())).collect())
    }

    /// The stored calls whose approval this run gives or refuses.
    pub async fn answered(&self, exchange: &Exchange) -> Result<Vec<ToolCall>, Failure> {
        Approvals { owner: &self.owner, exchange }.answered().await
    }

    pub fn call(self: &Arc<Self>, targets: &Arc<dyn Targets>, exchange: &Exchange, call: ToolCall) -> Reply {
        let (toolbox, targets, exchange) = (self.clone(), targets.clone(), exchange.clone());
        Reply::spawn(move |out| {
            Box::pin(
                async move { Call { toolbox: &toolbox, targets: &*targets, exchange: &exchange }.run(call, out).await },
            )
        })
    }
}
