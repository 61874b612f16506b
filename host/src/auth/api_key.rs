//! Fixed keys, for programs.

use helix_exchange::Caller;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::config::ApiKeyConfig;
use crate::settings::Mistake;

/// Nothing slows down wrong guesses, so a key must be out of their reach.
const MIN_KEY_CHARS: usize = 16;

/// Each key's digest, so that comparing takes the same time whatever its length, and its holder.
pub struct ApiKeys(Vec<([u8; 32], Caller)>);

impl ApiKeys {
    pub fn new(configs: &[ApiKeyConfig]) -> Result<ApiKeys, Mistake> {
        let mut keys = ApiKeys(Vec::new());
        for config in configs {
            let key = config.key.as_str().trim();
            if key.len() < MIN_KEY_CHARS || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(config.key.mistake(format!(
                    "an API key needs {MIN_KEY_CHARS} or more ASCII characters and no spaces; \
                     make one with `openssl rand -hex 32`"
                )));
            }
            if let Some(other) = keys.holder_of(key) {
                return Err(config.key.mistake(format!("`{}` has this key already; make another", other.subject)));
            }
            keys.0.push((Sha256::digest(key).into(), holder(config)?));
        }
        Ok(keys)
    }

    pub fn holder_of(&self, key: &str) -> Option<&Caller> {
        let digest = Sha256::digest(key);
        self.0.iter().find(|(known, _)| known[..].ct_eq(&digest).into()).map(|(_, holder)| holder)
    }
}

fn holder(ApiKeyConfig { id, claims, .. }: &ApiKeyConfig) -> Result<Caller, Mistake> {
    if id.as_str().is_empty() {
        return Err(id.mistake("an API key's `id` is empty; name its holder"));
    }
    let claims = match claims.as_ref().map(|claims| (claims, &claims.value.0)) {
        None => Map::new(),
        Some((_, Value::Object(fields))) => fields.clone(),
        Some((claims, _)) => return Err(claims.mistake("`claims` must be a map, such as { tenant: acme }")),
    };
    Ok(Caller { owner: format!("key:{id}"), subject: id.to_string(), claims, token: None })
}
