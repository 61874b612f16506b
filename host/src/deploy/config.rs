//! `deploy:` in the YAML.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::Text;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct DeployConfig {
    /// Minisign public keys. With any here, only components that one of them signed are loaded.
    pub trusted_keys: Vec<Text>,
    /// The OCI registries that need a login or plain HTTP.
    pub registries: Vec<RegistryConfig>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct RegistryConfig {
    /// As it is written after `oci://`, with any port: `registry.example.com:5000`.
    pub host: Text,
    /// Given together with `password`.
    pub username: Option<Text>,
    /// A password or an access token.
    pub password: Option<Text>,
    /// Speaks HTTP without TLS. By default only registries on loopback are spoken to that way.
    pub plain_http: Option<bool>,
}
