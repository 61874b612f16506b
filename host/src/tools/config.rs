//! `tools:` in the YAML.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::settings::{Expanded, Located, Text};

/// One tool, or one MCP server's tools. Give exactly one of `target`, `mcp` and `builtin`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct ToolConfig {
    /// A `wasm://` pipeline, a `direct://` workflow or another `agent://`.
    pub target: Option<Text>,
    /// The URL of an MCP server that speaks streamable HTTP.
    pub mcp: Option<Text>,
    /// A tool that the host provides.
    pub builtin: Option<Located<Builtin>>,
    /// What the model calls it. Defaults to the target's id.
    pub name: Option<Text>,
    /// Tells the model when to use it. Defaults to the target's own.
    pub description: Option<Text>,
    /// A JSON Schema for the arguments. Defaults to the target's own, or else to one text `message`.
    pub parameters: Option<Located<Expanded<Value>>>,
    /// `required` pauses the run until the user approves the call.
    pub approval: Approval,
    /// How long an approval stays open. Default: 1h.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub approval_expires: Option<Duration>,
    /// How long a call may take. Default: 2m for an MCP tool, and the run's deadline for a target.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
    /// Lets the target read the conversation.
    pub transcript: bool,
    /// Values that the host fills in from the caller's verified claims.
    pub bind: Bindings,
    /// Sent to the MCP server, such as `Authorization: Bearer ${TOKEN}`.
    pub headers: BTreeMap<String, Text>,
    /// Sends the caller's own bearer token to the MCP server.
    pub forward_token: bool,
    /// The MCP server's tools to offer. Default: all that no other entry names.
    pub only: Vec<Text>,
    /// Put before the names of the MCP server's tools.
    pub prefix: Option<Text>,
}

impl ToolConfig {
    pub fn target(&self) -> Option<&Text> {
        self.target.as_ref()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    /// Draws a surface, for a client that shows them.
    Draw,
    /// Changes the state shared with the front end.
    State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    #[default]
    Never,
    Required,
}

/// Each value names a claim, such as `sub`, `email` or `org.id`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Bindings {
    /// Arguments that the model neither sees nor sets.
    pub arguments: BTreeMap<String, Text>,
    /// HTTP headers for an MCP server, or exchange headers for a target.
    pub headers: BTreeMap<String, Text>,
}

/// What an agent's or a pipeline's entry says about its tools as a whole.
#[derive(Clone, Debug, Default)]
pub struct ToolOptions {
    /// Offers the drawing tool without a `builtin: draw` entry.
    pub draw: bool,
    /// Where the pictures, video and sound on a drawn surface may come from.
    pub media: Vec<Text>,
}
