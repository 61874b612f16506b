//! The code of one configuration's pipelines.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use anyhow::anyhow;
use helix_sandbox::{Guest, Sandbox};
use parking_lot::Mutex;

use super::ConfigFile;
use super::imports::Grantee;
use crate::deploy::oci::{Copies, Registries};
use crate::deploy::{Component, Source, Trust, Version};
use crate::settings::{Mistake, Text};
use crate::workflow::GuestSlot;

pub struct Sources {
    pub trust: Trust,
    registries: Registries,
    /// By `source:` as it is written.
    codes: BTreeMap<String, Code>,
    /// By pipeline id.
    pub slots: HashMap<String, GuestSlot>,
}

/// One source, and the pipelines that name it. They share a slot, so they switch as one.
pub struct Code {
    source: Source,
    pub written: Text,
    pub users: Vec<Grantee>,
    pub slot: GuestSlot,
    /// For a deployed name.
    pub last_attempt: Mutex<Option<Attempt>>,
}

/// The version that the store last called live, and how loading it went.
pub struct Attempt {
    /// None if the store's record could not be read.
    pub version: Option<Version>,
    pub problem: Option<String>,
    pub at: Instant,
}

impl Sources {
    /// With every slot empty.
    pub fn new(file: &ConfigFile) -> Result<Sources, Mistake> {
        let (mut codes, mut slots) = (BTreeMap::new(), HashMap::new());
        for (index, entry) in file.config.pipelines.iter().enumerate() {
            let written = &entry.source;
            let source = Source::parse(written.as_str(), &file.folder).map_err(|error| mistake(written, &error))?;
            let code = codes.entry(written.to_string()).or_insert_with(|| Code {
                source,
                written: written.clone(),
                users: Vec::new(),
                slot: GuestSlot::default(),
                last_attempt: Default::default(),
            });
            code.users.push(Grantee::new(entry, file.pipeline_has(index, "tools"), file.place(entry.id.line)));
            slots.insert(entry.id.to_string(), code.slot.clone());
        }
        let deploy = &file.config.deploy;
        Ok(Sources { trust: Trust::new(deploy)?, registries: Registries::new(deploy)?, codes, slots })
    }

    pub async fn load_files(&self, sandbox: &Arc<Sandbox>) -> Result<(), Mistake> {
        for code in self.codes.values() {
            let Source::File(path) = &code.source else { continue };
            let component = Component::read(path).await;
            let unreadable = |error| code.written.mistake(format!("{error:#}; build it, or correct `source`"));
            let guest = self.load(sandbox, code, &component.map_err(unreadable)?).await?;
            code.warn_of_lacking_grants(&guest);
            code.slot.store(Some(guest));
        }
        Ok(())
    }

    pub async fn pull(&self, sandbox: &Arc<Sandbox>, copies: &Copies) -> Result<(), Mistake> {
        for code in self.codes.values() {
            let Source::Registry(reference) = &code.source else { continue };
            let component = self.registries.pull(reference, copies).await;
            let guest = self.load(sandbox, code, &component.map_err(|error| mistake(&code.written, &error))?).await?;
            Grantee::check(&code.users, &guest).map_err(|error| code.refusal(&error))?;
            code.slot.store(Some(guest));
        }
        copies.remove_stale();
        Ok(())
    }

    async fn load(&self, sandbox: &Arc<Sandbox>, code: &Code, component: &Component) -> Result<Arc<Guest>, Mistake> {
        self.trust.load(sandbox, component).await.map_err(|error| code.refusal(&error))
    }

    /// The deployed names that some pipeline has as its source.
    pub fn deployed(&self) -> impl Iterator<Item = (&str, &Code)> {
        self.codes.values().filter_map(|code| match &code.source {
            Source::Deployed(name) => Some((name.as_str(), code)),
            _ => None,
        })
    }

    pub fn named(&self, name: &str) -> Option<&Code> {
        self.codes.get(name).filter(|code| matches!(code.source, Source::Deployed(_)))
    }

    /// The sources that only a running host looks for.
    pub fn remote(&self) -> impl Iterator<Item = &Text> {
        self.codes.values().filter(|code| !matches!(code.source, Source::File(_))).map(|code| &code.written)
    }
}

impl Code {
    /// For code that the operator has already chosen. Each call that is not granted is refused as it is made.
    pub fn warn_of_lacking_grants(&self, guest: &Guest) {
        Grantee::lacking(&self.users, guest).iter().for_each(|lack| tracing::warn!("{} {lack}", self.written));
    }

    pub fn problem(&self) -> Option<String> {
        self.last_attempt.lock().as_ref()?.problem.clone()
    }

    fn refusal(&self, error: &anyhow::Error) -> Mistake {
        mistake(&self.written, &anyhow!("{} {error:#}", self.written))
    }
}

fn mistake(source: &Text, error: &anyhow::Error) -> Mistake {
    source.mistake(format!("{error:#}"))
}
