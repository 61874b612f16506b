//! Puts the host together from a configuration.

mod built_in;
mod file;
mod machine;
mod sources;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use helix_sandbox::{Compiler, Sandbox, egress};

pub use file::ConfigFile;

use crate::attachments::Attachments;
use crate::config::{Endpoint, Mistake};
use crate::protocol::Route;
use crate::run::{RunSettings, Runs};
use crate::server::{Listener, Router};
use crate::session::{self, SessionsConfig};
use crate::surface::Version;
use crate::workflow::{self, Environment, Workflow};
use built_in::BuiltIn;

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
}

/// One configuration, ready to serve.
pub struct Loaded {
    pub routes: Vec<Route>,
    /// Every target, as a workflow that can be run by itself.
    pub targets: BTreeMap<String, Arc<Workflow>>,
    pub settings: Arc<RunSettings>,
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
        let size = machine::Size::for_limits(&file.config.limits).map_err(|mistake| file.explain(mistake))?;
        let sandbox = Sandbox::new(helix_sandbox::Settings {
            instances: size.instances,
            memory: size.memory,
            compiler: Compiler { program: machine::own_program()?, argument: COMPILE_COMMAND },
            cache_dir: folders.cache.clone(),
        });
        let sandbox = sandbox.context("the sandbox")?;
        Ok(Host {
            runs: Runs::new(size.runs, sandbox.clone(), store),
            built_in: BuiltIn::new(&sandbox),
            http_clients: Arc::default(),
            sandbox,
        })
    }

    pub async fn load(&self, file: &ConfigFile) -> anyhow::Result<Loaded> {
        self.load_config(file).await.map_err(|mistake| file.explain(mistake))
    }

    async fn load_config(&self, file: &ConfigFile) -> Result<Loaded, Mistake> {
        let config = &file.config;
        let environment = Environment {
            agent: Arc::default(),
            pipelines: config.pipelines.iter().map(|pipeline| (pipeline.id.to_string(), Arc::default())).collect(),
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
            workflow: served.workflow,
            exposed: served.exposed,
            runs: self.runs.clone(),
            settings: settings.clone(),
        };
        let routes: Vec<_> = link.served.into_iter().map(route).collect();
        check_endpoints(&routes)?;

        // Last, since compiling is slow and the other mistakes are quick to find.
        if let Some(agent) = config.agents.first() {
            let code = self.built_in.agent().await;
            environment
                .agent
                .store(Some(code.map_err(|error| agent.id.mistake(format!("the built-in agent {error}")))?));
        }
        sources::load_all(&self.sandbox, file, &environment.pipelines).await?;
        Ok(Loaded { routes, targets: link.targets, settings })
    }
}

fn check_endpoints(routes: &[Route]) -> Result<(), Mistake> {
    let mut taken = HashMap::new();
    for Endpoint { address, path, line, version, .. } in routes.iter().map(|route| &route.endpoint) {
        let mistake = |message| Err(Mistake { line: *line, message });
        if let Some(other) = taken.insert((address, path), line) {
            return mistake(format!("line {other} already serves this address and path; change one of them"));
        }
        if version.as_deref().is_some_and(|version| Version::named(version).is_none()) {
            return mistake(format!("`version` must be {}", Version::CHOICES));
        }
    }
    Ok(())
}

/// Opens one socket for each address, and logs where each endpoint leads.
pub async fn listen(file: &ConfigFile, routes: Vec<Route>) -> anyhow::Result<Vec<Listener>> {
    let mut by_address: BTreeMap<String, Vec<Arc<Route>>> = BTreeMap::new();
    for route in routes {
        by_address.entry(route.endpoint.address.clone()).or_default().push(Arc::new(route));
    }
    let mut listeners = Vec::new();
    for (address, routes) in by_address {
        let listener = Listener::bind(&address, Router::new(&routes)).await.map_err(|error| {
            let remedy = match error.kind() {
                std::io::ErrorKind::AddrInUse => "stop what is using the port, or choose another",
                _ => "use an address of this machine, such as 0.0.0.0 or 127.0.0.1, and a port above 1023",
            };
            let message = format!("cannot listen on {address}: {error}; {remedy}");
            file.explain(Mistake { line: routes[0].endpoint.line, message })
        })?;
        routes.iter().for_each(|route| tracing::info!("Serving {}", describe(route, &listener.address.to_string())));
        listeners.push(listener);
    }
    Ok(listeners)
}

pub fn describe(route: &Route, address: &str) -> String {
    let Endpoint { protocol, path, name, .. } = &route.endpoint;
    let path = if path.is_empty() { "/" } else { path };
    format!("{protocol} at http://{address}{path} ({name}) -> workflow `{}`", route.workflow.id)
}
