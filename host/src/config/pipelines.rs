//! `pipelines:` and `agents:`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::ModelConfig;
use crate::settings::{Expanded, Located, PipelineLimits, Text};
use crate::tools::ToolConfig;

/// A WebAssembly component, called as `wasm://ID`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct PipelineConfig {
    pub id: Text,
    /// A `.wasm` file relative to this file, a name given to `deploy`, or `oci://REGISTRY/NAME:TAG`.
    pub source: Text,
    /// Any JSON, which the guest gets with each exchange.
    pub config: Option<Expanded<Value>>,
    /// The model that it gets when it names none.
    pub model: Option<ModelConfig>,
    #[serde(default)]
    pub tools: Vec<ToolConfig>,
    /// Where the pictures, video and sound on what its drawing tool draws may come from.
    #[serde(default)]
    pub media: Vec<Text>,
    #[serde(default)]
    pub allow: Allow,
    #[serde(default)]
    pub limits: PipelineLimits,
}

/// What a pipeline may call. The default is nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Allow {
    /// `provider` or `provider/model`.
    pub models: Vec<Text>,
    /// Targets, such as `direct://lookup`.
    pub routes: Vec<Text>,
    /// Origins, such as `https://api.example.com`.
    pub http: Vec<Located<HttpGrant>>,
}

/// An origin, alone or with settings.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(transform = or_string)]
pub struct HttpGrant {
    pub origin: Expanded<String>,
    /// Added to each request by the host, so that the guest never sees them.
    #[serde(default)]
    pub headers: BTreeMap<String, Text>,
    /// Lets the name lead to a private or loopback address.
    #[serde(default)]
    pub private: bool,
    /// Sends the caller's own bearer token.
    #[serde(default)]
    pub forward_token: bool,
}

fn or_string(schema: &mut schemars::Schema) {
    schema.insert("type".into(), serde_json::json!(["object", "string"]));
}

impl<'de> Deserialize<'de> for HttpGrant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OriginOrMap;
        impl<'de> de::Visitor<'de> for OriginOrMap {
            type Value = HttpGrant;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("an origin, or a mapping with `origin`")
            }

            fn visit_str<E: de::Error>(self, origin: &str) -> Result<HttpGrant, E> {
                let origin = Expanded::<String>::deserialize(de::value::StrDeserializer::new(origin))?;
                Ok(HttpGrant { origin, ..HttpGrant::default() })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<HttpGrant, A::Error> {
                HttpGrant::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(OriginOrMap)
    }
}

/// The built-in agent with its settings, called as `agent://ID`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct AgentConfig {
    pub id: Text,
    #[serde(default, rename = "type")]
    pub kind: AgentType,
    /// What another agent is told of it, when it is that agent's tool.
    pub description: Option<Text>,
    pub model: ModelConfig,
    pub system_prompt: Option<Text>,
    #[serde(default)]
    pub tools: Vec<ToolConfig>,
    /// Model calls in one run.
    pub max_steps: Option<std::num::NonZeroU32>,
    /// A longer thread is sent without its oldest turns.
    pub context_tokens: Option<u32>,
    /// False keeps the drawing tool from it, which it otherwise gets where the client shows surfaces.
    pub draw: Option<bool>,
    /// Where the pictures, video and sound on what it draws may come from.
    #[serde(default)]
    pub media: Vec<Text>,
    #[serde(default)]
    pub limits: PipelineLimits,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AgentType {
    /// Calls the model, runs the tools that it asks for, and repeats.
    #[default]
    React,
}
