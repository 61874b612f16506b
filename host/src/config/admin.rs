//! `admin:` in the YAML.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::{Mistake, Text};

/// Attempts are not counted, so length alone must defeat guessing.
const MIN_TOKEN_CHARS: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct AdminConfig {
    /// `HOST:PORT`. By default a free port on loopback, written to `admin-url` in the data folder.
    pub listen: Text,
    /// The bearer token. By default one is made on first start, in `admin-token` in the data folder.
    pub token: Option<Text>,
}

impl Default for AdminConfig {
    fn default() -> Self {
        AdminConfig { listen: Text::literal("127.0.0.1:0"), token: None }
    }
}

impl AdminConfig {
    /// Finds what is wrong without opening anything.
    pub fn check(&self) -> Result<(), Mistake> {
        let parts = self.listen.as_str().rsplit_once(':');
        if !parts.is_some_and(|(host, port)| !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok()) {
            return Err(self.listen.mistake("`admin.listen` must be HOST:PORT, such as 127.0.0.1:4300"));
        }
        let token = self
            .token
            .as_ref()
            .map(|token| AdminConfig::valid_token(token.as_str()).map_err(|rule| token.mistake(rule)));
        token.transpose().map(drop)
    }

    /// The token without what an editor may have put around it, or the rule that it breaks.
    pub fn valid_token(text: &str) -> Result<&str, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let is_valid = text.len() >= MIN_TOKEN_CHARS && text.bytes().all(|byte| byte.is_ascii_graphic());
        is_valid
            .then_some(text)
            .ok_or_else(|| format!("an admin token must be {MIN_TOKEN_CHARS} or more ASCII characters, with no spaces"))
    }
}
