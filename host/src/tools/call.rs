//! One call to a tool, from the model's words to its result.

use std::time::Duration;

use helix_exchange::{Body, Chunk, Exchange, Failure, Interrupt, Sink, ToolCall, ToolResult, Transcript};
use serde_json::Value;
use tracing::Instrument;

use super::approvals::{Approvals, Verdict};
use super::arguments::{self, Arguments};
use super::config::Builtin;
use super::entry::Kind;
use super::offer::{MESSAGE, Offer, front_end_tools, offers};
use super::output::ToolOutput;
use super::{Targets, Toolbox, builtin};

/// Twice what the MCP SDKs allow, and well within a run's deadline, so that the model can react.
const DEFAULT_MCP_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Call<'a> {
    pub toolbox: &'a Toolbox,
    pub targets: &'a dyn Targets,
    pub exchange: &'a Exchange,
}

/// Why a call has no good result.
enum Stop {
    /// With the reason, which goes back to the model.
    Failed(String),
    NeedsApproval(Box<Interrupt>),
    ForFrontEnd,
    /// The run cannot go on.
    Fatal(Failure),
}

impl From<String> for Stop {
    fn from(reason: String) -> Self {
        Stop::Failed(reason)
    }
}

impl<'a> Call<'a> {
    pub async fn run(&self, call: ToolCall, out: &mut dyn Sink) -> Result<(), Failure> {
        self.exchange.scope.calls.spend(1)?;
        let call_id = call.id.clone();
        let mut output = ToolOutput::new(out);
        let span = super::trace::span(&call);
        let is_error = match self.attempt(call, &mut output).instrument(span.clone()).await {
            Ok(()) => false,
            Err(Stop::Failed(reason)) => {
                span.record("error.type", "tool_error");
                output.fail(&reason);
                true
            }
            Err(Stop::NeedsApproval(interrupt)) => return out.push(Chunk::Interrupt(interrupt)),
            Err(Stop::ForFrontEnd) => return Ok(()),
            Err(Stop::Fatal(failure)) => return Err(failure),
        };
        let content = output.into_result();
        out.push(Chunk::ToolResult(Box::new(ToolResult { call_id, content, is_error })))
    }

    async fn attempt(&self, call: ToolCall, output: &mut ToolOutput<'_>) -> Result<(), Stop> {
        let approvals = Approvals { owner: &self.toolbox.owner, exchange: self.exchange };
        let (call, is_approved) = match approvals.settle(&call.id).await.map_err(Stop::Fatal)? {
            Some(Verdict::Approved(stored)) => (stored, true),
            Some(Verdict::Refused(reason)) => return Err(Stop::Failed(reason.into())),
            None => (call, false),
        };
        let Some(offer) = self.find(&call.name).await? else {
            let tool = front_end_tools(self.exchange).into_iter().find(|tool| tool.name == call.name && !is_approved);
            let tool = tool.ok_or_else(|| format!("No tool called `{}` is available.", call.name))?;
            arguments::parse(&call.arguments, &tool.parameters)?;
            return Err(Stop::ForFrontEnd);
        };
        let bind = &offer.entry.config.bind;
        let mut arguments = arguments::parse(&call.arguments, &offer.tool.parameters)?;
        bind.strip(&mut arguments);
        let bound = bind.argument_values(&offer.bound, self.exchange.scope.caller.as_ref())?;

        if let Some(life) = offer.entry.approval_life().filter(|_| !is_approved) {
            // Written afresh, so that the user is shown just what will run.
            let shown = ToolCall { arguments: Value::Object(arguments).to_string(), provider_data: None, ..call };
            if let Some(obstacle) = approvals.obstacle(&shown) {
                return Err(Stop::Failed(obstacle.into()));
            }
            return Err(Stop::NeedsApproval(Box::new(approvals.ask(&shown, life).await.map_err(Stop::Fatal)?)));
        }
        arguments.extend(bound);
        let default = matches!(offer.entry.kind, Kind::Mcp(_)).then_some(DEFAULT_MCP_TIMEOUT);
        let limit = offer.entry.config.timeout.or(default).unwrap_or(Duration::MAX);
        let ran = tokio::time::timeout(limit, self.invoke(&offer, arguments, output)).await;
        let limit = humantime::format_duration(limit);
        Ok(ran.map_err(|_| format!("The tool did not answer within {limit}. It may or may not have acted."))??)
    }

    async fn find(&self, name: &str) -> Result<Option<Offer<'a>>, String> {
        let entries = &self.toolbox.entries;
        let named = entries.iter().find(|entry| entry.is_called(name));
        let unnamed = entries.iter().filter(|entry| named.is_none() && entry.written_names().is_empty());
        for entry in named.into_iter().chain(unnamed) {
            let offers = offers(entry, &self.toolbox.media, entries, self.targets, self.exchange)
                .await
                .map_err(|failure| failure.message)?;
            if let Some(offer) = offers.into_iter().find(|offer| offer.tool.name == name) {
                return Ok(Some(offer));
            }
        }
        Ok(None)
    }

    async fn invoke(&self, offer: &Offer<'_>, arguments: Arguments, output: &mut ToolOutput<'_>) -> Result<(), String> {
        let chunk = match &offer.entry.kind {
            Kind::Target(target) => {
                let exchange = self.exchange_for(offer, arguments)?;
                return self.targets.call(target, exchange, output).await.map_err(|failure| failure.message);
            }
            Kind::Mcp(server) => Chunk::Text(server.call(&self.exchange.scope, &offer.remote_name, arguments).await?),
            Kind::Builtin(Builtin::Draw) => builtin::draw(arguments, &self.toolbox.media)?,
            Kind::Builtin(Builtin::State) => builtin::change_state(arguments, self.exchange)?,
        };
        output.push(chunk).map_err(|failure| failure.message)
    }

    fn exchange_for(&self, offer: &Offer<'_>, arguments: Arguments) -> Result<Exchange, String> {
        let config = &offer.entry.config;
        let body = match arguments.get(MESSAGE) {
            Some(Value::String(message)) if offer.takes_text => Body::Text(message.clone()),
            _ => Body::Json(Value::Object(arguments)),
        };
        let mut exchange = self.exchange.aside(body);
        let headers = config.bind.header_values(self.exchange.scope.caller.as_ref())?;
        exchange.headers.extend(headers.into_iter().map(|(name, value)| (name.into(), value)));
        if config.transcript {
            // The arguments stay the last message, which is what an agent answers.
            let mut messages = self.exchange.transcript.seen_by(&self.toolbox.owner);
            messages.extend(exchange.transcript.seen_by(&self.toolbox.owner));
            exchange.transcript = Transcript::new(messages);
        }
        Ok(exchange)
    }
}
