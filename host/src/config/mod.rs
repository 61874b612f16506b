//! `helix.yaml` as it is written. Each module checks and builds its own part.

mod admin;
mod pipelines;
mod workflows;

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

pub use admin::AdminConfig;
pub use pipelines::{AgentConfig, AgentType, Allow, HttpGrant, PipelineConfig};
pub use workflows::{Assignment, Branch, LogLevel, LogStep, StepConfig, TriggerConfig, WorkflowConfig};

use crate::attachments::{HelixConfig, OcrConfig};
use crate::deploy::DeployConfig;
use crate::model::ProviderConfig;
use crate::session::SessionsConfig;
use crate::settings::{HostLimits, Located, Mistake, Text};
use crate::telemetry::TelemetryConfig;

/// The configuration of helix-wasm-host.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Model servers, beside the built-in `openai` and `anthropic`.
    pub providers: Vec<ProviderConfig>,
    pub agents: Vec<AgentConfig>,
    pub pipelines: Vec<PipelineConfig>,
    pub workflows: Vec<WorkflowConfig>,
    /// Where threads are kept. By default, in SQLite under the data folder.
    pub sessions: Option<SessionsConfig>,
    pub limits: HostLimits,
    /// The listener for deploying, metrics and the playground.
    pub admin: AdminConfig,
    /// Registries, and the keys that components must be signed with.
    pub deploy: DeployConfig,
    /// Logs, audit and traces.
    pub telemetry: TelemetryConfig,
    helix: HelixConfig,
    #[serde(rename = "helix.ocr")]
    ocr: OcrConfig,
    #[serde(rename = "helix.ocr.backend")]
    ocr_backend: Option<Text>,
    #[serde(rename = "helix.ocr.endpoint")]
    ocr_endpoint: Option<Text>,
    #[serde(rename = "helix.ocr.api_key", alias = "helix.ocr.api-key")]
    ocr_api_key: Option<Text>,
}

impl Config {
    /// Serves one component over AG-UI and A2UI on loopback, with no grants.
    pub fn for_component(path: &Path) -> Config {
        let id = "main";
        let source = Text::literal(Path::new(".").join(path).to_string_lossy());
        let workflow = |name: &str, uri: &str| WorkflowConfig {
            id: Text::literal(name),
            trigger: TriggerConfig { uri: Text::literal(uri), auth: None },
            steps: vec![Located::unwritten(StepConfig {
                target: Some(Text::literal(format!("wasm://{id}"))),
                ..Default::default()
            })],
            ..Default::default()
        };
        Config {
            pipelines: vec![PipelineConfig { id: Text::literal(id), source, ..Default::default() }],
            workflows: vec![
                workflow("chat", "agui://127.0.0.1/?native=true"),
                workflow("surface", "a2ui://127.0.0.1/"),
            ],
            ..Default::default()
        }
    }

    /// The `helix.ocr` settings, however they are nested.
    pub fn ocr(&self) -> Result<OcrConfig, Mistake> {
        let (backend, endpoint, api_key) =
            (self.ocr_backend.clone(), self.ocr_endpoint.clone(), self.ocr_api_key.clone());
        self.helix.ocr(&self.ocr, &OcrConfig { backend, endpoint, api_key })
    }
}
