//! What one pipeline may call, from its entry in the YAML.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use helix_exchange::{
    Capabilities, ChatRequest, Code, Exchange, Failure, OneLine, PendingTurn, Reply, RouteRequest, Sink, Tool,
    ToolCall, Transcript,
};
use helix_sandbox::egress;

use super::pipeline::described_as;
use super::{Target, chain};
use crate::config::HttpGrant;
use crate::model::Models;
use crate::outbound::header_map;
use crate::settings::{Located, Mistake, TargetUri, Text};
use crate::tools::{Targets, Toolbox};

pub struct Grants {
    /// The pipeline's target.
    pub owner: String,
    pub models: Models,
    pub token_limit: Option<u64>,
    pub routes: HashMap<String, Target>,
    pub toolbox: Arc<Toolbox>,
    pub tool_targets: Arc<dyn Targets>,
}

#[async_trait]
impl Capabilities for Grants {
    fn chat(&self, exchange: &Exchange, request: ChatRequest) -> (Reply, PendingTurn) {
        match self.token_limit.filter(|limit| exchange.scope.tokens.spent() >= *limit) {
            None => self.models.chat(&exchange.scope, request),
            Some(limit) => {
                let message =
                    format!("The run passed the {limit} tokens that {} may use (`limits.tokens`).", self.owner);
                Reply::failed_turn(Failure::new(Code::BudgetExceeded, message))
            }
        }
    }

    fn call_route(&self, exchange: &Exchange, request: RouteRequest) -> Reply {
        let (target, wait) = match exchange.scope.calls.spend(1).and_then(|()| self.route(exchange, &request.target)) {
            Ok(route) => route,
            Err(refusal) => return Reply::failed(refusal),
        };
        let mut exchange = exchange.clone();
        exchange.headers.extend(request.headers.into_iter().map(|(name, value)| (name.into(), value)));
        match request.body {
            Some(body) if request.with_transcript => exchange.replace_body(&self.owner, body),
            Some(body) => exchange.body = body,
            None => {}
        }
        if !request.with_transcript {
            exchange.transcript = Transcript::of_prompt(exchange.body.to_parts());
            exchange.in_conversation = false;
        }
        match target {
            Target::Workflow(workflow) if !wait => {
                let queued = chain::enqueue(&workflow, exchange);
                Reply::spawn(|_| Box::pin(async { queued }))
            }
            target => Reply::spawn(|out| Box::pin(target.run(exchange, out))),
        }
    }

    async fn available_tools(&self, exchange: &Exchange) -> Result<Vec<Tool>, Failure> {
        self.toolbox.available(&self.tool_targets, exchange).await
    }

    async fn answered_tool_calls(&self, exchange: &Exchange) -> Result<Vec<ToolCall>, Failure> {
        self.toolbox.answered(exchange).await
    }

    fn call_tool(&self, exchange: &Exchange, call: ToolCall) -> Reply {
        self.toolbox.call(&self.tool_targets, exchange, call)
    }
}

impl Grants {
    fn route(&self, exchange: &Exchange, uri: &str) -> Result<(Target, bool), Failure> {
        let uri =
            TargetUri::parse(&Text::literal(uri)).map_err(|mistake| Failure::new(Code::Denied, mistake.message))?;
        let Some(target) = self.routes.get(&uri.name) else {
            let (owner, route) = (&self.owner, uri.name);
            let message =
                format!("{owner} may not call {route}. Add `allow: {{ routes: [\"{route}\"] }}` to its entry.");
            tracing::warn!(pipeline = %owner, run = %exchange.scope.run_id, "Denied: {}", OneLine(&message));
            return Err(Failure::new(Code::Denied, message));
        };
        Ok((target.clone(), uri.wait))
    }
}

/// The targets in one pipeline's `tools:`, by their URI as written.
pub struct ToolTargets(pub HashMap<String, Target>);

impl ToolTargets {
    fn get(&self, target: &str) -> Result<&Target, Failure> {
        self.0.get(target).ok_or_else(Failure::internal)
    }
}

#[async_trait]
impl Targets for ToolTargets {
    async fn describe(&self, target: &str) -> Result<Option<Tool>, Failure> {
        match self.get(target)? {
            Target::Pipeline(pipeline) => pipeline.describe().await,
            Target::Workflow(workflow) => Ok(workflow.description.as_deref().map(described_as)),
        }
    }

    async fn call(&self, target: &str, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        self.get(target)?.clone().run(exchange, out).await
    }
}

pub fn http_grant(config: &Located<HttpGrant>) -> Result<egress::Grant, Mistake> {
    let is_origin = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.host_str().is_some_and(|host| !host.contains('*'))
            && url.as_str() == format!("{}/", url.origin().ascii_serialization())
    };
    let url = url::Url::parse(&config.origin.0).ok().filter(is_origin).ok_or_else(|| {
        config.mistake("`allow.http` takes origins, with no path or wildcard, such as https://api.example.com")
    })?;
    Ok(egress::Grant {
        origin: url.origin(),
        private: config.private,
        headers: header_map(&config.headers)?,
        forward_token: config.forward_token,
    })
}
