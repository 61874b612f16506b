//! A configuration and the file that it came from.

use std::path::{Path, PathBuf};

use crate::config::{Config, Mistake};

pub struct ConfigFile {
    pub config: Config,
    pub path: PathBuf,
    /// What paths in the configuration are relative to.
    pub folder: PathBuf,
}

impl ConfigFile {
    /// Reads YAML, or makes the configuration that serves a `.wasm` file.
    pub fn open(path: &Path) -> anyhow::Result<ConfigFile> {
        let (config, folder) = if path.extension().is_some_and(|extension| extension == "wasm") {
            (Config::for_component(path), PathBuf::new())
        } else {
            (Config::read(path).map_err(|mistake| explain(path, mistake))?, path.parent().unwrap_or(path).into())
        };
        Ok(ConfigFile { config, path: path.into(), folder })
    }

    pub fn explain(&self, mistake: Mistake) -> anyhow::Error {
        explain(&self.path, mistake)
    }
}

fn explain(path: &Path, Mistake { line, message }: Mistake) -> anyhow::Error {
    match line {
        0 => anyhow::anyhow!("{}: {message}", path.display()),
        _ => anyhow::anyhow!("{}:{line}: {message}", path.display()),
    }
}
