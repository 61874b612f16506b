//! `admin:` in the YAML.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Token;
use crate::config::{Mistake, Text};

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
        self.token().map(drop)
    }

    pub(super) fn token(&self) -> Result<Option<Token>, Mistake> {
        let parse = |text: &Text| Token::parse(text.as_str()).map_err(|rule| text.mistake(rule.to_string()));
        self.token.as_ref().map(parse).transpose()
    }
}
