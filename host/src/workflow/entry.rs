//! From an entry under `agents:` or `pipelines:` to a pipeline with its grants.

use std::sync::Arc;

use helix_sandbox::{Profile, egress};
use serde_json::json;
use tokio::sync::Semaphore;

use super::grants::{Grants, ToolTargets, http_grant};
use super::link::Linker;
use super::{GuestSlot, Pipeline};
use crate::config::{AgentConfig, Allow, PipelineConfig};
use crate::model::ModelConfig;
use crate::settings::{Mistake, PipelineLimits, Text};
use crate::tools::{ToolConfig, ToolOptions, Toolbox};

/// What an agent's entry and a pipeline's have in common.
struct Entry<'a> {
    id: &'a Text,
    code: GuestSlot,
    config: serde_json::Value,
    model: Option<&'a ModelConfig>,
    tools: &'a [ToolConfig],
    tool_options: ToolOptions,
    allow: &'a Allow,
    limits: &'a PipelineLimits,
}

impl Linker<'_, '_> {
    pub fn agent(&mut self, name: &str, agent: &AgentConfig) -> Result<Pipeline, Mistake> {
        let config = json!({
            "system-prompt": agent.system_prompt.as_ref().map(Text::as_str),
            "max-steps": agent.max_steps,
            "context-tokens": agent.context_tokens,
            "has-tools": !agent.tools.is_empty(),
        });
        let entry = Entry {
            id: &agent.id,
            code: self.environment.agent.clone(),
            config,
            model: Some(&agent.model),
            tools: &agent.tools,
            tool_options: ToolOptions { draw: agent.draw.unwrap_or(true), media: agent.media.clone() },
            allow: &Allow::default(),
            limits: &agent.limits,
        };
        let description = agent.description.as_ref().map(ToString::to_string);
        Ok(Pipeline { is_agent: true, description, ..self.guest(name, entry)? })
    }

    pub fn pipeline(&mut self, name: &str, pipeline: &PipelineConfig) -> Result<Pipeline, Mistake> {
        let entry = Entry {
            id: &pipeline.id,
            code: self.environment.pipelines[pipeline.id.as_str()].clone(),
            config: pipeline.config.as_ref().map_or(json!({}), |config| config.0.clone()),
            model: pipeline.model.as_ref(),
            tools: &pipeline.tools,
            tool_options: ToolOptions { draw: false, media: pipeline.media.clone() },
            allow: &pipeline.allow,
            limits: &pipeline.limits,
        };
        self.guest(name, entry)
    }

    fn guest(&mut self, name: &str, entry: Entry<'_>) -> Result<Pipeline, Mistake> {
        let (host, limits) = (&self.config.limits, entry.limits);
        if limits.deadline > Some(host.deadline) || limits.tokens > Some(host.tokens) {
            let message =
                "its `deadline` or `tokens` is above what any run gets; raise that in the top-level `limits:` too";
            return Err(entry.id.mistake(message));
        }
        let routes = entry.allow.routes.iter().map(|uri| self.grant(uri)).collect::<Result<_, _>>()?;
        let tools = entry.tools.iter().filter_map(ToolConfig::target);
        let tools = tools.map(|uri| Ok((uri.to_string(), self.grant(uri)?.1))).collect::<Result<_, Mistake>>()?;
        let grants = Grants {
            owner: name.to_owned(),
            models: self.providers.models(entry.model, &entry.allow.models)?,
            token_limit: limits.tokens,
            routes,
            toolbox: Arc::new(Toolbox::new(name, entry.tools, entry.tool_options)?),
            tool_targets: Arc::new(ToolTargets(tools)),
        };
        let profile = Profile {
            name: name.to_owned(),
            config: entry.config.to_string(),
            memory: limits.memory.unwrap_or(host.memory).bytes() as usize,
            cpu: limits.cpu.unwrap_or(host.cpu),
            capabilities: Arc::new(grants),
            egress: egress::Grants {
                origins: entry.allow.http.iter().map(http_grant).collect::<Result<_, _>>()?,
                clients: self.environment.http_clients.clone(),
            },
        };
        Ok(Pipeline {
            code: entry.code,
            profile: Arc::new(profile),
            is_agent: false,
            description: None,
            deadline: limits.deadline,
            runs: limits.runs.map(|runs| Arc::new(Semaphore::new(runs as usize))),
            described: Default::default(),
        })
    }
}
