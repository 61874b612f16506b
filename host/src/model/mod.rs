//! Model providers' clients, which hold the keys so that guests never do.

mod anthropic;
mod call;
mod config;
mod draft;
mod fault;
mod media;
mod openai;
mod prompt;
mod provider;
mod sse;
mod trace;

use std::collections::HashMap;
use std::sync::Arc;

use helix_exchange::{ChatRequest, Code, Failure, OneLine, PendingTurn, Reply, RunScope};

pub use config::{ModelConfig, ProviderConfig};

use crate::settings::{Mistake, Text};
use provider::{Model, Provider};

/// Every provider that the YAML can name.
pub struct Providers(HashMap<String, Arc<Provider>>);

impl Providers {
    pub fn new(configs: &[ProviderConfig]) -> Result<Providers, Mistake> {
        let mut providers = HashMap::new();
        for config in configs {
            if providers.insert(config.id.to_string(), Arc::new(Provider::new(config)?)).is_some() {
                return Err(config.id.mistake(format!("there are two providers called `{}`; rename one", config.id)));
            }
        }
        for config in ProviderConfig::built_in() {
            if !providers.contains_key(config.id.as_str()) {
                providers.insert(config.id.to_string(), Arc::new(Provider::new(&config)?));
            }
        }
        Ok(Providers(providers))
    }

    /// What one pipeline may call: its own `model:`, and each `provider` or `provider/model` in
    /// its `allow.models`.
    pub fn models(&self, own: Option<&ModelConfig>, allowed: &[Text]) -> Result<Models, Mistake> {
        let mut chain = Vec::new();
        if let Some(own) = own {
            self.add_with_fallbacks(own, &mut chain)?;
        }
        let grant = |grant: &Text| {
            let (provider, model) = match grant.as_str().split_once('/') {
                Some((provider, model)) => (provider, Some(model.to_owned())),
                None => (grant.as_str(), None),
            };
            Ok(Grant { provider: self.find(provider, grant)?, model })
        };
        Ok(Models { own: chain.into(), grants: allowed.iter().map(grant).collect::<Result<_, _>>()? })
    }

    fn add_with_fallbacks(&self, config: &ModelConfig, chain: &mut Vec<Model>) -> Result<(), Mistake> {
        chain.push(Model::new(self.find(config.provider.as_str(), &config.provider)?, config)?);
        config.fallback.iter().try_for_each(|fallback| self.add_with_fallbacks(fallback, chain))
    }

    fn find(&self, id: &str, written: &Text) -> Result<Arc<Provider>, Mistake> {
        self.0.get(id).cloned().ok_or_else(|| {
            let mut known: Vec<_> = self.0.keys().map(String::as_str).collect();
            known.sort_unstable();
            let known = known.join(", ");
            written.mistake(format!("there is no provider `{id}`; add it under `providers:`, or use one of: {known}"))
        })
    }
}

struct Grant {
    provider: Arc<Provider>,
    /// None for all of the provider's models.
    model: Option<String>,
}

/// The models that one pipeline may call.
pub struct Models {
    /// Its `model:`, then the fallbacks.
    own: Arc<[Model]>,
    grants: Vec<Grant>,
}

impl Models {
    pub fn chat(&self, scope: &Arc<RunScope>, request: ChatRequest) -> (Reply, PendingTurn) {
        let log = |refusal: &Failure| tracing::warn!(run = %scope.run_id, "Denied: {}", OneLine(&refusal.message));
        let admitted = self.choose(request.model.as_deref()).inspect_err(log).and_then(|chain| {
            scope.calls.spend(1)?;
            scope.tokens.spend(0)?;
            Ok(chain)
        });
        let scope = scope.clone();
        Reply::spawn_turn(move |out| match admitted {
            Ok(chain) => trace::with_span(Box::pin(call::chat(chain, scope, request, out))),
            Err(failure) => Box::pin(async { Err(failure) }),
        })
    }

    fn choose(&self, wanted: Option<&str>) -> Result<Arc<[Model]>, Failure> {
        let denied = |message: String| Failure::new(Code::Denied, message);
        let Some(wanted) = wanted else {
            if self.own.is_empty() {
                let line = "`model: { provider: openai, model: NAME }`";
                return Err(denied(format!("This pipeline has no model of its own. Add {line} to its entry.")));
            }
            return Ok(self.own.clone());
        };
        let Some((provider, name)) = wanted.split_once('/') else {
            return Err(denied(format!("`{wanted}` does not name a model. Write it as `provider/model`.")));
        };
        if let Some(place) = self.own.iter().position(|own| own.provider.id == provider && own.name == name) {
            return Ok(self.own[place..].into());
        }
        let covers = |grant: &&Grant| grant.provider.id == provider && grant.model.as_ref().is_none_or(|m| m == name);
        match self.grants.iter().find(covers) {
            Some(grant) => Ok([Model::without_options(grant.provider.clone(), name)].into()),
            None => Err(denied(format!(
                "This pipeline may not use the model `{wanted}`. Add `allow: {{ models: [\"{wanted}\"] }}` to its entry."
            ))),
        }
    }
}
