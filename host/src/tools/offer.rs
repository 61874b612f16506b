//! The tools that one caller is offered.

use helix_exchange::{Exchange, Failure, Tool, names};
use serde_json::{Value, json};

use super::Targets;
use super::config::Builtin;
use super::entry::{Entry, Kind};
use crate::surface::MediaPolicy;

/// The one argument of a target that declares none.
pub const MESSAGE: &str = "message";

pub struct Offer<'a> {
    /// As the model sees it.
    pub tool: Tool,
    pub entry: &'a Entry,
    /// An MCP server's own name for it.
    pub remote_name: String,
    /// The arguments that the host fills in.
    pub bound: Vec<String>,
    /// The target gets `message` as its text, in place of JSON.
    pub takes_text: bool,
}

/// What one of `entries` offers. An MCP server that is down offers nothing, and the chat goes on.
pub async fn offers<'a>(
    entry: &'a Entry,
    media: &MediaPolicy,
    entries: &[Entry],
    targets: &dyn Targets,
    exchange: &Exchange,
) -> Result<Vec<Offer<'a>>, Failure> {
    Ok(match &entry.kind {
        Kind::Target(target) => vec![of_target(entry, targets.describe(target).await?)],
        Kind::Builtin(Builtin::Draw) if !exchange.scope.can_draw => Vec::new(),
        Kind::Builtin(builtin) => vec![Offer::new(entry, builtin.describe(media))],
        Kind::Mcp(server) => {
            let listed = server.tools(&exchange.scope).await.unwrap_or_else(|reason| {
                tracing::warn!(run = %exchange.scope.run_id, reason, "an MCP server's tools are left out");
                [].into()
            });
            let tools = listed.iter().filter(|tool| takes(entry, &tool.name, entries));
            tools.map(|tool| Offer::new(entry, tool.clone())).collect()
        }
    })
}

/// An entry without `only` leaves out what another names, whose approval it would otherwise skip.
fn takes(entry: &Entry, remote: &str, entries: &[Entry]) -> bool {
    if !entry.config.only.is_empty() {
        return entry.names_remote(remote);
    }
    let name = entry.name_of_remote(remote);
    !entries.iter().any(|other| (entry.shares_server(other) && other.names_remote(remote)) || other.is_called(&name))
}

fn of_target(entry: &Entry, declared: Option<Tool>) -> Offer<'_> {
    let (description, declared) = declared.map(|tool| (tool.description, tool.parameters)).unwrap_or_default();
    let schema = entry.config.parameters.as_ref().map_or(declared, |written| written.0.clone());
    let bound: Vec<_> = entry.config.bind.arguments.keys().cloned().collect();
    let takes_text = schema.is_null() && bound.is_empty();
    let parameters = if schema.is_null() { message_schema() } else { schema };
    Offer { bound, takes_text, ..Offer::new(entry, Tool { name: String::new(), description, parameters }) }
}

fn message_schema() -> Value {
    let message = json!({ "type": "string", "description": "The request, with all that is needed to answer it." });
    json!({ "type": "object", "properties": { MESSAGE: message }, "required": [MESSAGE] })
}

impl<'a> Offer<'a> {
    fn new(entry: &'a Entry, mut tool: Tool) -> Self {
        let name = if let Kind::Mcp(_) = entry.kind { entry.name_of_remote(&tool.name) } else { entry.name.clone() };
        let remote_name = std::mem::replace(&mut tool.name, name);
        if let Some(description) = &entry.config.description {
            tool.description = description.to_string();
        }
        let bound = entry.config.bind.hide(&mut tool.parameters);
        Offer { tool, entry, remote_name, bound, takes_text: false }
    }
}

/// The tools that the client runs itself.
pub fn front_end_tools(exchange: &Exchange) -> Vec<Tool> {
    let listed = exchange.header(names::AGUI_TOOLS).and_then(|json| serde_json::from_str::<Vec<Value>>(json).ok());
    let tool = |mut listed: Value| {
        let name = listed["name"].as_str().filter(|name| !name.is_empty())?.to_owned();
        let description = listed["description"].as_str().unwrap_or_default().to_owned();
        Some(Tool { name, description, parameters: listed["parameters"].take() })
    };
    listed.into_iter().flatten().filter_map(tool).collect()
}
