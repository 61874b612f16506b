//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::admin::Client;
use crate::app::{ConfigFile, Folders};

pub const DEFAULT_CONFIG: &str = "helix.yaml";
const DEFAULT_DATA_DIR: &str = ".helix";

#[derive(Args)]
pub struct Setup {
    /// A YAML file, or a component to serve on loopback with no YAML and no grants
    #[arg(conflicts_with = "config")]
    file: Option<PathBuf>,
    /// The YAML file
    #[arg(long, short, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
    #[command(flatten)]
    pub folders: FolderArgs,
}

impl Setup {
    pub fn open(&self) -> anyhow::Result<ConfigFile> {
        ConfigFile::open(self.file.as_ref().unwrap_or(&self.config))
    }
}

/// For commands that work without a YAML file too.
#[derive(Args)]
pub struct OptionalConfig {
    /// The YAML file [default: helix.yaml, if there is one]
    #[arg(long, short, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl OptionalConfig {
    pub fn path(&self) -> Option<&Path> {
        self.config.as_deref().or_else(|| Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists()))
    }
}

#[derive(Args)]
pub struct DataDir {
    /// Where the host keeps threads, deployments, and its admin address and token [default: .helix]
    #[arg(long, global = true, env = "HELIX_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl DataDir {
    pub fn path(&self) -> &Path {
        self.data_dir.as_deref().unwrap_or(Path::new(DEFAULT_DATA_DIR))
    }
}

#[derive(Args)]
pub struct FolderArgs {
    #[command(flatten)]
    data: DataDir,
    /// Where compiled components are kept [default: DATA_DIR/cache]
    #[arg(long, env = "HELIX_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl FolderArgs {
    pub fn folders(&self) -> Folders {
        let data = self.data.path().to_owned();
        Folders { cache: self.cache_dir.clone().unwrap_or_else(|| data.join("cache")), data }
    }

    /// With the default data folder in the project, whichever folder the command was given in.
    pub fn for_project(mut self, root: &Path) -> Folders {
        self.data.data_dir.get_or_insert_with(|| root.join(DEFAULT_DATA_DIR));
        self.folders()
    }
}

/// Which running host a command talks to.
#[derive(Args)]
pub struct RunningHost {
    #[command(flatten)]
    data: DataDir,
    /// The admin listener of a host elsewhere. Put its token in HELIX_ADMIN_TOKEN
    #[arg(long, env = "HELIX_ADMIN_URL", value_name = "URL")]
    admin: Option<String>,
}

impl RunningHost {
    pub fn client(&self) -> anyhow::Result<Client> {
        // Not an argument, since every user of the machine can read those.
        let token = std::env::var("HELIX_ADMIN_TOKEN").ok().filter(|token| !token.is_empty());
        Client::find(self.admin.as_deref(), token.as_deref(), self.data.path())
    }
}
