//! A configuration and the file that it came from.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::{Config, Mistake};
use crate::session::SessionsConfig;

/// What the process is built around when it starts.
const SETTINGS_READ_ONCE: [&str; 6] =
    ["sessions", "admin", "telemetry", "limits.runs", "limits.instances", "limits.total-memory"];

pub struct ConfigFile {
    pub config: Config,
    pub path: PathBuf,
    /// What paths in the configuration are relative to.
    pub folder: PathBuf,
    /// The YAML with no defaults filled in, and no lines.
    written: Value,
}

impl ConfigFile {
    /// Reads YAML, or makes the configuration that serves a `.wasm` file.
    pub fn open(path: &Path) -> anyhow::Result<ConfigFile> {
        if path.extension().is_some_and(|extension| extension == "wasm") {
            let config = Config::for_component(path);
            return Ok(ConfigFile { config, path: path.into(), folder: PathBuf::new(), written: Value::Null });
        }
        Ok(ConfigFile {
            config: Config::read(path).map_err(|mistake| explain(path, mistake))?,
            path: path.into(),
            folder: path.parent().unwrap_or(path).into(),
            written: read_as(path)?,
        })
    }

    /// Reads `sessions:` alone, so that the keys which the rest names need not be in the environment.
    pub fn sessions(path: &Path) -> anyhow::Result<SessionsConfig> {
        #[derive(Default, Deserialize)]
        struct Part {
            sessions: Option<SessionsConfig>,
        }
        let sessions = read_as::<Part>(path)?.sessions.unwrap_or_default();
        sessions.check().map_err(|mistake| explain(path, mistake))?;
        Ok(sessions)
    }

    pub fn explain(&self, mistake: Mistake) -> anyhow::Error {
        explain(&self.path, mistake)
    }

    pub(super) fn check_needs_no_restart(&self, running: &ConfigFile) -> anyhow::Result<()> {
        let changed = SETTINGS_READ_ONCE.into_iter().filter(|name| self.setting(name) != running.setting(name));
        let changed = Vec::from_iter(changed).join("`, `");
        ensure!(changed.is_empty(), "{}: changing `{changed}` needs a restart", self.path.display());
        Ok(())
    }

    fn setting(&self, name: &str) -> &Value {
        name.split('.').fold(&self.written, |value, key| &value[key])
    }
}

fn read_as<T: DeserializeOwned + Default>(path: &Path) -> anyhow::Result<T> {
    let mistake = |line, message| explain(path, Mistake { line, message });
    let file = std::fs::File::open(path).map_err(|error| mistake(0, format!("cannot be read: {error}")))?;
    let options = serde_saphyr::options! { with_snippet: false, strict_booleans: true };
    let read: Result<Option<T>, _> = serde_saphyr::from_reader_with_options(file, options);
    read.map(Option::unwrap_or_default).map_err(|error| mistake(0, error.to_string()))
}

fn explain(path: &Path, Mistake { line, message }: Mistake) -> anyhow::Error {
    match line {
        0 => anyhow::anyhow!("{}: {message}", path.display()),
        _ => anyhow::anyhow!("{}:{line}: {message}", path.display()),
    }
}
