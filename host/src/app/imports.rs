//! What a component's imports need granted, and whether a pipeline's entry grants it.

use helix_sandbox::Guest;

use crate::config::PipelineConfig;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Model,
    Tools,
    Routes,
    Http,
}

impl Grant {
    /// Each once, in a fixed order.
    pub fn needed_by(guest: &Guest) -> Vec<Grant> {
        let mut needed: Vec<_> = guest.imports().iter().filter_map(|import| Grant::for_import(import)).collect();
        needed.sort();
        needed.dedup();
        needed
    }

    fn for_import(import: &str) -> Option<Grant> {
        match import.split('@').next()? {
            "helix:pipeline/model" => Some(Grant::Model),
            "helix:pipeline/tools" => Some(Grant::Tools),
            "helix:pipeline/routes" => Some(Grant::Routes),
            "wasi:http/outgoing-handler" | "wasi:http/client" | "wasi:http/handler" => Some(Grant::Http),
            _ => None,
        }
    }

    pub fn interface(self) -> &'static str {
        match self {
            Grant::Model => "model",
            Grant::Tools => "tools",
            Grant::Routes => "routes",
            Grant::Http => "wasi:http",
        }
    }

    /// What to add to an entry.
    pub fn line(self) -> &'static str {
        match self {
            Grant::Model => "`model: { provider: PROVIDER, model: MODEL }` or `allow: { models: [PROVIDER] }`",
            Grant::Tools => "`tools: [{ target: TARGET }]`, or `tools: []` for the front end's alone",
            Grant::Routes => "`allow: { routes: [TARGET] }`",
            Grant::Http => "`allow: { http: [ORIGIN] }`",
        }
    }
}

/// An entry under `pipelines:`, and which kinds of grant it has.
pub struct Grantee {
    /// Such as `wasm://triage`.
    pub target: String,
    /// The file and line of the entry.
    place: String,
    granted: Vec<Grant>,
}

impl Grantee {
    /// `names_tools` is whether the entry has `tools:`, be it empty.
    pub fn new(entry: &PipelineConfig, names_tools: bool, place: String) -> Grantee {
        let grants = [
            (Grant::Model, entry.model.is_some() || !entry.allow.models.is_empty()),
            (Grant::Tools, names_tools),
            (Grant::Routes, !entry.allow.routes.is_empty()),
            (Grant::Http, !entry.allow.http.is_empty()),
        ];
        let granted = grants.into_iter().filter_map(|(grant, has)| has.then_some(grant)).collect();
        Grantee { target: format!("wasm://{}", entry.id), place, granted }
    }

    /// A sentence for each grant that one of these lacks. It reads as the end of "the file ...".
    pub fn lacking(grantees: &[Grantee], guest: &Guest) -> Vec<String> {
        let needed = Grant::needed_by(guest);
        let mut sentences = Vec::new();
        for Grantee { target, place, granted } in grantees {
            sentences.extend(needed.iter().filter(|grant| !granted.contains(grant)).map(|grant| {
                let (interface, line) = (grant.interface(), grant.line());
                format!("imports `{interface}`, which {target} is not granted; to its entry ({place}) add {line}")
            }));
        }
        sentences
    }

    /// Refuses a component that imports more than any one of these is granted.
    pub fn check(grantees: &[Grantee], guest: &Guest) -> anyhow::Result<()> {
        let lacking = Grantee::lacking(grantees, guest);
        anyhow::ensure!(lacking.is_empty(), "{}", lacking.join("\nand "));
        Ok(())
    }
}
