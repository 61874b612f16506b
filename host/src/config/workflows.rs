//! `workflows:`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::auth::AuthConfig;
use crate::settings::{Expanded, Located, Text};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct WorkflowConfig {
    pub id: Text,
    /// What an agent is told of it, when it is that agent's tool.
    pub description: Option<Text>,
    pub trigger: TriggerConfig,
    #[serde(default)]
    pub steps: Vec<Located<StepConfig>>,
    /// Runs when a step fails. If these steps give an answer, the run succeeds with it.
    #[serde(default)]
    pub on_error: Vec<Located<StepConfig>>,
    /// Offers this `direct://` or `seda://` workflow to CopilotKit, as an agent with this id, on
    /// endpoints in discovery mode.
    #[serde(default)]
    pub expose: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct TriggerConfig {
    /// `agui://`, `a2ui://`, `direct://` or `seda://`.
    pub uri: Text,
    /// Who may call an `agui://` or `a2ui://` endpoint. Without it, anyone may.
    #[serde(default, deserialize_with = "AuthConfig::written")]
    pub auth: Option<AuthConfig>,
}

/// Has exactly one of its keys.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct StepConfig {
    /// `agent://`, `wasm://`, `direct://` or `seda://`.
    pub target: Option<Text>,
    /// Runs the first branch whose `when` holds.
    pub choice: Option<Vec<Located<Branch>>>,
    pub log: Option<LogStep>,
    pub transform: Option<TransformStep>,
    pub set_header: Option<Assignment>,
    pub set_property: Option<Assignment>,
}

/// Either `when` with `steps`, or `otherwise`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Branch {
    /// A CEL expression.
    pub when: Option<Located<String>>,
    pub steps: Option<Vec<Located<StepConfig>>>,
    pub otherwise: Option<Vec<Located<StepConfig>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogStep {
    pub message: Text,
    /// A CEL expression, whose value is logged with the message.
    pub expression: Option<Located<String>>,
    #[serde(default)]
    pub level: LogLevel,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TransformStep {
    /// A Starlang header, `---`, then a CEL expression.
    pub starlang: Located<String>,
}

/// Has either `value` or `expression`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    pub name: Text,
    pub value: Option<Expanded<Value>>,
    /// A CEL expression.
    pub expression: Option<Located<String>>,
}
