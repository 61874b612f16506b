//! `auth:` under a trigger.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::settings::{Expanded, Located, Text};

/// Who may call an endpoint.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct AuthConfig {
    /// Keys for programs, sent as `Authorization: Bearer KEY` or `X-API-Key: KEY`.
    pub api_keys: Vec<ApiKeyConfig>,
    /// The issuers whose JSON Web Tokens are accepted.
    pub jwt: Vec<JwtConfig>,
    /// A cookie that may hold the token, for pages that `corsOrigin` names.
    pub cookie: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct ApiKeyConfig {
    /// Who holds the key. Keys with the same id share their threads.
    pub id: Text,
    pub key: Text,
    /// What pipelines are told of the holder: a map, like a token's claims.
    pub claims: Option<Located<Expanded<Value>>>,
}

/// Has either `jwks` or `secret`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct JwtConfig {
    /// What a token's `iss` must be.
    pub issuer: Text,
    /// What a token's `aud` must hold. Without it, a token may have no `aud`.
    pub audience: Option<Text>,
    /// The URL of the issuer's public keys.
    pub jwks: Option<Text>,
    /// How long those keys are used before they are fetched again. By default, ten minutes.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub jwks_refresh: Option<Duration>,
    /// The secret that the issuer signs with, by HS256, HS384 or HS512.
    pub secret: Option<Text>,
}

impl AuthConfig {
    /// Reads an `auth:` with nothing under it as an empty block, which is a mistake. Read as
    /// absent, it would leave the endpoint open.
    pub fn written<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<AuthConfig>, D::Error> {
        Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}
