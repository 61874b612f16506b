//! `sessions:` in the YAML.

use std::time::Duration;

use redis::{ConnectionInfo, IntoConnectionInfo};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::{Mistake, Size, Text};

/// Long enough to come back to a chat after a holiday.
const DEFAULT_RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Holds half a million short threads, or a few dozen of the largest files.
const DEFAULT_MEMORY: Size = Size::mib(256);
/// Keeps sums of times within the integers that SQLite and Redis's Lua hold exactly.
const MAX_RETENTION: Duration = Duration::from_secs(1000 * 365 * 24 * 60 * 60);

/// Where conversations are kept, and for how long.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct SessionsConfig {
    /// `sqlite` (a file under `--data-dir`), `memory`, `none`, or a `redis://` or `rediss://` URL.
    pub store: Text,
    /// How long a thread is kept after its last change, such as `30d` or `12h`.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub retention: Duration,
    /// The most that `store: memory` holds before it forgets the threads longest unchanged.
    pub memory: Size,
}

impl Default for SessionsConfig {
    fn default() -> Self {
        SessionsConfig { store: Text::literal("sqlite"), retention: DEFAULT_RETENTION, memory: DEFAULT_MEMORY }
    }
}

pub enum Location {
    Sqlite,
    Memory,
    None,
    Redis(Box<ConnectionInfo>),
}

impl SessionsConfig {
    /// Finds what is wrong without opening anything.
    pub fn check(&self) -> Result<(), Mistake> {
        self.retention().and(self.location()).map(drop)
    }

    /// No message repeats the setting, which may hold a password.
    pub(super) fn location(&self) -> Result<Location, Mistake> {
        match self.store.as_str() {
            "sqlite" => Ok(Location::Sqlite),
            "memory" => Ok(Location::Memory),
            "none" => Ok(Location::None),
            url if url.starts_with("redis://") || url.starts_with("rediss://") => {
                url.into_connection_info().map(|info| Location::Redis(Box::new(info))).map_err(|_| {
                    self.store.mistake(
                        "`store` is not a Redis URL; write it as redis://user:password@host:6379/0, \
                         and percent-encode any of / ? # @ in the password",
                    )
                })
            }
            _ => Err(self.store.mistake("`store` must be sqlite, memory, none, or a redis:// or rediss:// URL")),
        }
    }

    pub(super) fn retention(&self) -> Result<Duration, Mistake> {
        if self.retention.is_zero() {
            return Err(self.store.mistake("`retention` must be more than zero; to keep nothing, use `store: none`"));
        }
        Ok(self.retention.min(MAX_RETENTION))
    }
}
