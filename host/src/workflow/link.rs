//! Joins a configuration's workflows, pipelines and agents, and finds what each endpoint leads to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use helix_sandbox::egress;

use super::steps::Step;
use super::{GuestSlot, Queue, Target, Workflow, compile};
use crate::auth::Auth;
use crate::config::{AgentConfig, Config, PipelineConfig, WorkflowConfig};
use crate::model::Providers;
use crate::settings::{self, Endpoint, Mistake, Protocol, TargetUri, Text, Trigger};

/// Each level of calls takes stack while a run is polled; real configurations use three or four.
const MAX_NESTING: usize = 32;

/// What linking needs beside the YAML.
pub struct Environment {
    pub agent: GuestSlot,
    /// The code of each entry in `pipelines:`, by id.
    pub pipelines: HashMap<String, GuestSlot>,
    pub http_clients: Arc<egress::Clients>,
}

/// An endpoint, and what answers on it.
pub struct Served<'a> {
    pub endpoint: Endpoint,
    pub auth: Option<Auth>,
    declared_by: &'a WorkflowConfig,
    pub workflow: Arc<Workflow>,
    /// In discovery mode, the workflows that say `expose: true`, by id.
    pub exposed: BTreeMap<String, Arc<Workflow>>,
}

pub struct Link<'a> {
    pub served: Vec<Served<'a>>,
    /// Every target, as a workflow that can be run by itself.
    pub targets: BTreeMap<String, Arc<Workflow>>,
}

pub fn link<'a>(config: &'a Config, environment: &Environment) -> Result<Link<'a>, Mistake> {
    let mut linker = Linker {
        config,
        environment,
        providers: Providers::new(&config.providers)?,
        declared: HashMap::new(),
        built: HashMap::new(),
        building: Vec::new(),
        deepest: 0,
        granted: HashSet::new(),
    };
    let (names, endpoints) = linker.declare()?;
    let mut targets = BTreeMap::new();
    for (name, place) in &names {
        let workflow = match linker.resolve(name, place)? {
            Target::Workflow(workflow) => workflow,
            pipeline => Arc::new(Workflow::new(name, vec![Step::Call(pipeline)], Vec::new())),
        };
        targets.insert(name.clone(), workflow);
    }
    let mut served = Vec::new();
    for (endpoint, declared_by) in endpoints {
        served.push(linker.serve(endpoint, declared_by)?);
    }
    // Only now is every grant known.
    let internal = names.iter().filter_map(|(name, _)| match linker.declared[name] {
        Declared::Workflow(workflow, _) => Some((name, workflow)),
        _ => None,
    });
    let (reachable, guarded): (Vec<_>, Vec<_>) = internal.partition(|(name, _)| !linker.granted.contains(*name));
    if let Some((name, workflow)) = guarded.iter().find(|(_, workflow)| workflow.expose) {
        let message = format!(
            "{name} is a tool or a granted route, and `expose` would let clients call it unchecked; remove one"
        );
        return Err(workflow.id.mistake(message));
    }
    for served in served.iter_mut().filter(|served| !served.endpoint.native) {
        let exposed = reachable.iter().filter(|(_, workflow)| workflow.expose);
        served.exposed = exposed.map(|(name, workflow)| (workflow.id.to_string(), targets[*name].clone())).collect();
        if served.declared_by.steps.is_empty() {
            let (first, _) = reachable.first().ok_or_else(|| {
                served.declared_by.trigger.uri.mistake(
                    "this endpoint has no steps, and there is no direct:// or seda:// workflow for it to discover \
                     (tools and granted routes do not count); add steps or such a workflow",
                )
            })?;
            let step = Step::Call(Target::Workflow(targets[*first].clone()));
            let on_error = compile::steps(&served.declared_by.on_error, &mut |name, uri| linker.resolve(name, uri))?;
            served.workflow = Arc::new(Workflow::new(&targets[*first].id, vec![step], on_error));
        }
    }
    Ok(Link { served, targets })
}

enum Declared<'a> {
    Agent(&'a AgentConfig),
    Pipeline(&'a PipelineConfig),
    Workflow(&'a WorkflowConfig, Option<settings::Queue>),
}

pub(super) struct Linker<'a, 'e> {
    pub config: &'a Config,
    pub environment: &'e Environment,
    pub providers: Providers,
    declared: HashMap<String, Declared<'a>>,
    /// With how many levels of calls each one makes.
    built: HashMap<String, (Target, usize)>,
    /// The targets whose steps and grants are being followed, outermost first.
    building: Vec<String>,
    /// The most levels among what the innermost of them calls.
    deepest: usize,
    /// The targets that some guest has as a tool or a route.
    granted: HashSet<String>,
}

type Declarations<'a> = (Vec<(String, &'a Text)>, Vec<(Endpoint, &'a WorkflowConfig)>);

impl<'a> Linker<'a, '_> {
    /// Every target's name with where it is written, and every endpoint, in file order.
    fn declare(&mut self) -> Result<Declarations<'a>, Mistake> {
        let config = self.config;
        let agents =
            config.agents.iter().map(|agent| (format!("agent://{}", agent.id), &agent.id, Declared::Agent(agent)));
        let pipelines = config.pipelines.iter().map(|it| (format!("wasm://{}", it.id), &it.id, Declared::Pipeline(it)));
        let mut entries: Vec<_> = agents.chain(pipelines).collect();
        let (mut endpoints, mut ids) = (Vec::new(), HashSet::new());
        for workflow in &config.workflows {
            if !ids.insert(workflow.id.as_str()) {
                return Err(workflow
                    .id
                    .mistake(format!("there are two workflows called `{}`; rename one", workflow.id)));
            }
            match Trigger::parse(&workflow.trigger.uri)? {
                Trigger::Http(_) if workflow.expose => {
                    return Err(workflow.id.mistake("`expose` is for direct:// and seda:// workflows; remove it"));
                }
                Trigger::Http(endpoint) => endpoints.push((endpoint, workflow)),
                Trigger::Internal(..) if workflow.trigger.auth.is_some() => {
                    let message = "`auth` belongs on the agui:// or a2ui:// trigger that leads here; move it there";
                    return Err(workflow.trigger.uri.mistake(message));
                }
                Trigger::Internal(name, queue) => {
                    entries.push((name, &workflow.trigger.uri, Declared::Workflow(workflow, queue)));
                }
            }
        }
        let mut names = Vec::new();
        for (name, place, declared) in entries {
            if self.declared.insert(name.clone(), declared).is_some() {
                return Err(place.mistake(format!("{name} is defined twice; rename one")));
            }
            names.push((name, place));
        }
        Ok((names, endpoints))
    }

    fn serve(&mut self, endpoint: Endpoint, config: &'a WorkflowConfig) -> Result<Served<'a>, Mistake> {
        if endpoint.native && config.steps.is_empty() {
            let hint = if endpoint.protocol == Protocol::Agui {
                ", or remove `native=true` to discover a workflow"
            } else {
                ""
            };
            return Err(config.trigger.uri.mistake(format!("this endpoint has no steps; add some{hint}")));
        }
        let workflow = Arc::new(self.workflow(config, None)?);
        let auth = config.trigger.auth.as_ref().map(|auth| Auth::new(auth, &endpoint)).transpose()?;
        Ok(Served { endpoint, auth, declared_by: config, workflow, exposed: BTreeMap::new() })
    }

    fn resolve(&mut self, name: &str, place: &Text) -> Result<Target, Mistake> {
        let too_deep = || place.mistake(format!("calls nest more than {MAX_NESTING} deep here; flatten them"));
        if !self.built.contains_key(name) {
            if let Some(start) = self.building.iter().position(|outer| outer == name) {
                let cycle = self.building[start..].join(" -> ");
                return Err(place.mistake(format!("this makes a cycle, {cycle} -> {name}; remove one of the calls")));
            }
            if self.building.len() >= MAX_NESTING {
                return Err(too_deep());
            }
            self.building.push(name.to_owned());
            let siblings = std::mem::take(&mut self.deepest);
            let target = self.build(name, place)?;
            let levels = std::mem::replace(&mut self.deepest, siblings) + 1;
            self.building.pop();
            self.built.insert(name.to_owned(), (target, levels));
        }
        let (target, levels) = self.built[name].clone();
        self.deepest = self.deepest.max(levels);
        if levels > MAX_NESTING { Err(too_deep()) } else { Ok(target) }
    }

    fn build(&mut self, name: &str, place: &Text) -> Result<Target, Mistake> {
        Ok(match self.declared.get(name) {
            Some(&Declared::Agent(agent)) => Target::Pipeline(Arc::new(self.agent(name, agent)?)),
            Some(&Declared::Pipeline(pipeline)) => Target::Pipeline(Arc::new(self.pipeline(name, pipeline)?)),
            Some(Declared::Workflow(workflow, queue)) => {
                let queue = queue.as_ref().map(|queue| Queue::new(name, queue, self.config.limits.deadline));
                Target::Workflow(Arc::new(self.workflow(workflow, queue)?))
            }
            None => {
                let remedy = match name.split_once("://") {
                    Some(("agent", id)) => format!("an entry with `id: {id}` under `agents:`"),
                    Some(("wasm", id)) => format!("an entry with `id: {id}` under `pipelines:`"),
                    _ => format!("a workflow with `trigger: {{ uri: {name} }}`"),
                };
                return Err(place.mistake(format!("{name} is not defined; add {remedy}")));
            }
        })
    }

    fn workflow(&mut self, config: &WorkflowConfig, queue: Option<Queue>) -> Result<Workflow, Mistake> {
        let resolve = &mut |name: &str, uri: &Text| self.resolve(name, uri);
        let (steps, on_error) = (compile::steps(&config.steps, resolve)?, compile::steps(&config.on_error, resolve)?);
        let description = config.description.as_ref().map(ToString::to_string);
        Ok(Workflow { queue, description, ..Workflow::new(config.id.as_str(), steps, on_error) })
    }

    pub fn grant(&mut self, uri: &Text) -> Result<(String, Target), Mistake> {
        let name = TargetUri::parse(uri)?.name;
        let target = self.resolve(&name, uri)?;
        self.granted.insert(name.clone());
        Ok((name, target))
    }
}
