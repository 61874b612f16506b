//! A configuration and the file that it came from.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::Config;
use crate::deploy::oci::Registries;
use crate::deploy::{DeployConfig, Trust};
use crate::session::SessionsConfig;
use crate::settings::{self, Mistake};

/// What the process is built around when it starts.
const SETTINGS_READ_ONCE: [&str; 7] = [
    "sessions",
    "admin",
    "telemetry",
    "limits.runs",
    "limits.instances",
    "limits.total-memory",
    "limits.request-memory",
];

#[derive(Default)]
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
            config: read_as(path)?,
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

    /// Likewise for `deploy:`.
    pub fn deploy(path: &Path) -> anyhow::Result<(Trust, Registries)> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Part {
            deploy: DeployConfig,
        }
        let Part { deploy } = read_as(path)?;
        let build = || Ok((Trust::new(&deploy)?, Registries::new(&deploy)?));
        build().map_err(|mistake| explain(path, mistake))
    }

    pub(super) fn place(&self, line: u64) -> String {
        place(&self.path, line)
    }

    /// Tells a setting that is written and empty from one that is left out.
    pub(super) fn pipeline_has(&self, index: usize, setting: &str) -> bool {
        self.written["pipelines"][index].get(setting).is_some()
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
    settings::read(path).map_err(|mistake| explain(path, mistake))
}

fn explain(path: &Path, Mistake { line, message }: Mistake) -> anyhow::Error {
    anyhow::anyhow!("{}: {message}", place(path, line))
}

fn place(path: &Path, line: u64) -> String {
    match line {
        0 => path.display().to_string(),
        _ => format!("{}:{line}", path.display()),
    }
}
