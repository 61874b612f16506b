//! Puts the host together from a configuration.

mod built_in;
mod deployments;
mod file;
mod follower;
mod imports;
mod listeners;
mod machine;
mod service;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use helix_sandbox::{Compiler, Sandbox, egress};

pub use deployments::{Deployment, Switched};
pub use file::ConfigFile;
pub use imports::Grant;
pub use listeners::describe;
pub use service::{NOTHING_TO_SERVE, Service};

use crate::attachments::Attachments;
use crate::deploy::Catalog;
use crate::deploy::oci::Copies;
use crate::protocol::Route;
use crate::run::{RunSettings, Runs};
use crate::session::{self, SessionsConfig};
use crate::settings::Mistake;
use crate::surface::Version;
use crate::workflow::{self, Environment, Workflow};
use built_in::BuiltIn;
use follower::Follower;
use sources::Sources;

/// The hidden subcommand with which the binary is its own compiler.
pub const COMPILE_COMMAND: &str = "compile-component";

pub struct Folders {
    pub data: PathBuf,
    pub cache: PathBuf,
}

/// What lasts as long as the process.
pub struct Host {
    pub sandbox: Arc<Sandbox>,
    pub runs: Arc<Runs>,
    built_in: BuiltIn,
    http_clients: Arc<egress::Clients>,
    follower: Follower,
    copies: Copies,
}

/// One configuration, ready to serve.
pub struct Loaded {
    pub file: Arc<ConfigFile>,
    pub routes: Vec<Arc<Route>>,
    /// Every target, as a workflow that can be run by itself.
    pub targets: BTreeMap<String, Arc<Workflow>>,
    pub settings: Arc<RunSettings>,
    pub sources: Sources,
}

impl Loaded {
    /// A target by its URI, or any workflow by its id.
    pub fn workflow(&self, name: &str) -> Option<&Arc<Workflow>> {
        let mut workflows = self.routes.iter().map(|route| &route.workflow).chain(self.targets.values());
        self.targets.get(name).or_else(|| workflows.find(|workflow| workflow.id == name))
    }
}

impl Host {
    pub async fn start(file: &ConfigFile, folders: &Folders) -> anyhow::Result<Host> {
        let default = SessionsConfig::default();
        let sessions = file.config.sessions.as_ref().unwrap_or(&default);
        sessions.check().map_err(|mistake| file.explain(mistake))?;
        Host::new(file, folders, session::open(sessions, &folders.data).await?)
    }

    /// For commands that leave the session store alone.
    pub fn without_store(file: &ConfigFile, folders: &Folders) -> anyhow::Result<Host> {
        file.config.sessions.iter().try_for_each(SessionsConfig::check).map_err(|mistake| file.explain(mistake))?;
        Host::new(file, folders, None)
    }

    fn new(file: &ConfigFile, folders: &Folders, store: Option<Arc<dyn session::Store>>) -> anyhow::Result<Host> {
        let size = machine::Sizing::for_limits(&file.config.limits).map_err(|mistake| file.explain(mistake))?;
        let sandbox = Sandbox::new(helix_sandbox::Settings {
            instances: size.instances,
            memory: size.memory,
            compiler: Compiler { program: machine::own_program()?, argument: COMPILE_COMMAND },
            cache_dir: folders.cache.clone(),
        });
        let sandbox = sandbox.context("the sandbox")?;
        let catalog = Catalog::new(file.config.sessions.clone().unwrap_or_default(), &folders.data);
        Ok(Host {
            runs: Runs::new(size.runs, sandbox.clone(), store),
            built_in: BuiltIn::new(&sandbox),
            http_clients: Arc::default(),
            follower: Follower::new(catalog, sandbox.clone()),
            copies: Copies::new(&folders.data),
            sandbox,
        })
    }

    pub async fn load(&self, file: ConfigFile) -> anyhow::Result<Loaded> {
        let loaded = self.load_local(file).await?;
        loaded.sources.pull(&self.sandbox, &self.copies).await.map_err(|mistake| loaded.file.explain(mistake))?;
        self.follower.catch_up(&loaded.sources).await.context("cannot read the deployments")?;
        Ok(loaded)
    }

    /// All but what is in a registry or the store, so that a file can be checked anywhere.
    pub async fn load_local(&self, file: ConfigFile) -> anyhow::Result<Loaded> {
        let file = Arc::new(file);
        self.load_config(&file).await.map_err(|mistake| file.explain(mistake))
    }

    async fn load_config(&self, file: &Arc<ConfigFile>) -> Result<Loaded, Mistake> {
        let config = &file.config;
        config.admin.check()?;
        let sources = Sources::new(file)?;
        let environment = Environment {
            agent: Arc::default(),
            pipelines: sources.slots.clone(),
            http_clients: self.http_clients.clone(),
        };
        let link = workflow::link(config, &environment)?;
        let settings = Arc::new(RunSettings {
            limits: config.limits.clone(),
            attachments: Attachments::new(config.ocr()?, self.built_in.parser.clone())?,
            sessions_configured: config.sessions.is_some(),
        });
        let route = |served: workflow::Served<'_>| Route {
            endpoint: served.endpoint,
            auth: served.auth,
            workflow: served.workflow,
            exposed: served.exposed,
            runs: self.runs.clone(),
            settings: settings.clone(),
        };
        let routes: Vec<_> = link.served.into_iter().map(route).map(Arc::new).collect();
        check_endpoints(&routes)?;

        // Last, since compiling is slow and the other mistakes are quick to find.
        if let Some(agent) = config.agents.first() {
            let code = self.built_in.agent().await;
            environment
                .agent
                .store(Some(code.map_err(|error| agent.id.mistake(format!("the built-in agent {error}")))?));
        }
        sources.load_files(&self.sandbox).await?;
        Ok(Loaded { file: file.clone(), routes, targets: link.targets, settings, sources })
    }
}

fn check_endpoints(routes: &[Arc<Route>]) -> Result<(), Mistake> {
    let endpoints = || routes.iter().map(|route| &route.endpoint);
    let is_unknown = |version: &str| Version::named(version).is_none();
    if let Some(endpoint) = endpoints().find(|endpoint| endpoint.version.as_deref().is_some_and(is_unknown)) {
        return Err(Mistake { line: endpoint.line, message: format!("`version` must be {}", Version::CHOICES) });
    }
    listeners::check_clashes(endpoints())
}
