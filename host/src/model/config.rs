//! `providers:` and `model:` in the YAML.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::settings::{Expanded, Located, Text};

/// A server that runs models. `openai` and `anthropic` exist without an entry.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct ProviderConfig {
    /// The name that `model.provider` and `allow.models` use.
    pub id: Text,
    /// The API that the server speaks.
    #[serde(rename = "type", default)]
    pub api: Option<Api>,
    /// Such as `http://localhost:11434/v1`. A query is kept. Defaults to the vendor's own server.
    pub base_url: Option<Text>,
    /// Usually `${SOME_VARIABLE}`. Guests and logs never see it.
    pub api_key: Option<Text>,
    /// Sent with every call, in place of any default of the same name. An empty value removes one.
    #[serde(default)]
    pub headers: BTreeMap<String, Text>,
    /// How long the server may stay silent, before or within an answer. Default: 5m.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
    /// How often a call that failed before any output is tried again. Default: 2.
    pub retries: Option<u8>,
}

impl ProviderConfig {
    pub(super) fn built_in() -> [ProviderConfig; 2] {
        [Api::OpenAi, Api::Anthropic].map(|api| ProviderConfig {
            id: Text::literal(api.vendor().id),
            api: Some(api),
            base_url: None,
            api_key: None,
            headers: BTreeMap::new(),
            timeout: None,
            retries: None,
        })
    }
}

impl std::fmt::Debug for ProviderConfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ProviderConfig").field("id", &self.id).finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat Completions: OpenAI, Azure, Gemini, Ollama, vLLM, llama.cpp and most gateways.
    OpenAi,
    /// Anthropic Messages.
    Anthropic,
}

/// The built-in provider for an API.
pub(super) struct Vendor {
    pub id: &'static str,
    pub base_url: &'static str,
    pub url_variable: &'static str,
    pub key_variable: &'static str,
}

impl Api {
    pub(super) fn vendor(self) -> Vendor {
        match self {
            Api::OpenAi => Vendor {
                id: "openai",
                base_url: "https://api.openai.com/v1",
                url_variable: "OPENAI_BASE_URL",
                key_variable: "OPENAI_API_KEY",
            },
            Api::Anthropic => Vendor {
                id: "anthropic",
                base_url: "https://api.anthropic.com",
                url_variable: "ANTHROPIC_BASE_URL",
                key_variable: "ANTHROPIC_API_KEY",
            },
        }
    }
}

/// A model, and how to call it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct ModelConfig {
    /// `openai`, `anthropic` or an id under `providers:`.
    pub provider: Text,
    /// The provider's name for the model.
    pub model: Text,
    /// Sent only if set, since some models refuse it.
    pub temperature: Option<f64>,
    /// The most tokens in one reply. A guest may ask for fewer.
    pub max_tokens: Option<u32>,
    /// Merged into the request's JSON, such as `{ reasoning_effort: low }`. A null removes a field.
    pub extra_body: Option<Located<Expanded<Value>>>,
    /// Added to the provider's headers.
    #[serde(default)]
    pub headers: BTreeMap<String, Text>,
    /// Tried in order if this model fails before any output.
    #[serde(default)]
    pub fallback: Vec<ModelConfig>,
}
