//! Providers and models, checked and ready to call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::config::{Api, ModelConfig, ProviderConfig};
use super::openai::Dialect;
use crate::outbound::{header_map, http_url, secret_header};
use crate::settings::{Mistake, Text};

/// Reasoning models, and local ones reading a long prompt, are silent for minutes.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// As in the vendors' own SDKs.
const DEFAULT_RETRIES: u8 = 2;
const ANTHROPIC_VERSION: &str = "2026-10-21";

pub struct Provider {
    pub id: String,
    pub api: Api,
    pub url: Url,
    pub timeout: Duration,
    pub retries: u8,
    /// Where the operator puts the key, for error messages.
    pub key_setting: String,
    /// Why no call can work. It does not stop start-up, since the provider may never be used.
    pub unusable: Option<String>,
    pub dialect: Mutex<Dialect>,
    headers: HeaderMap,
}

impl Provider {
    pub fn new(config: &ProviderConfig) -> Result<Provider, Mistake> {
        let id = config.id.as_str();
        if id.is_empty() || id.contains('/') {
            return Err(config.id.mistake("a provider's `id` must be a name with no `/` in it"));
        }
        let api = config.api.unwrap_or(if id == "anthropic" { Api::Anthropic } else { Api::OpenAi });
        let vendor = api.vendor();
        // A key from the environment goes only to the server that the environment names.
        let is_built_in = id == vendor.id && config.base_url.is_none();
        let from_environment =
            |name| std::env::var(name).ok().filter(|value| is_built_in && !value.trim().is_empty()).map(Text::literal);

        let vendor_url = Url::parse(vendor.base_url).expect("a fixed URL");
        let mut unusable = None;
        let base = match (&config.base_url, from_environment(vendor.url_variable)) {
            (Some(written), _) => http_url(written, "base-url")?,
            (None, Some(variable)) => http_url(&variable, vendor.url_variable).unwrap_or_else(|mistake| {
                unusable = Some(mistake.message);
                vendor_url.clone()
            }),
            (None, None) => vendor_url.clone(),
        };
        let is_vendor = base.origin() == vendor_url.origin();
        let is_azure = api == Api::OpenAi && is_azure(&base);

        let key_setting = match (is_built_in, &config.api_key) {
            (true, None) => vendor.key_variable.to_owned(),
            _ => "its `api-key`".to_owned(),
        };
        let key = config.api_key.clone().or_else(|| from_environment(vendor.key_variable));
        let mut headers = default_headers(api);
        match key.filter(|key| !key.as_str().trim().is_empty()) {
            Some(key) => add_key(&mut headers, &key, is_azure)
                .ok_or_else(|| key.mistake(format!("the key of provider `{id}` holds a line break")))?,
            None if is_vendor && config.headers.is_empty() => {
                unusable.get_or_insert(format!("it has no key; set {key_setting}"));
            }
            None => {}
        }
        override_headers(&mut headers, &config.headers)?;

        Ok(Provider {
            id: id.to_owned(),
            api,
            url: endpoint(base, api),
            timeout: config.timeout.unwrap_or(DEFAULT_TIMEOUT),
            retries: config.retries.unwrap_or(DEFAULT_RETRIES),
            key_setting,
            unusable,
            dialect: Mutex::new(Dialect { new_limit_name: is_vendor || is_azure, ..Dialect::default() }),
            headers,
        })
    }
}

fn is_azure(base: &Url) -> bool {
    base.host_str().is_some_and(|host| host.ends_with(".azure.com"))
        || base.query_pairs().any(|(name, _)| name == "api-version")
}

/// Takes a base URL with or without a final slash, and the whole endpoint too.
fn endpoint(mut base: Url, api: Api) -> Url {
    let path = base.path().trim_end_matches('/');
    let path = match api {
        Api::OpenAi => format!("{}/chat/completions", path.trim_end_matches("/chat/completions")),
        Api::Anthropic => format!("{}/v1/messages", path.trim_end_matches("/messages").trim_end_matches("/v1")),
    };
    base.set_path(&path);
    base
}

fn default_headers(api: Api) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    headers
}

fn add_key(headers: &mut HeaderMap, key: &Text, is_azure: bool) -> Option<()> {
    let key = key.as_str().trim();
    if is_azure {
        headers.insert("api-key", secret_header(key)?);
    } else {
        headers.insert(AUTHORIZATION, secret_header(&format!("Bearer {key}"))?);
    }
    Some(())
}

fn override_headers(headers: &mut HeaderMap, written: &BTreeMap<String, Text>) -> Result<(), Mistake> {
    for (name, value) in &header_map(written)? {
        if value.is_empty() {
            headers.remove(name);
        } else {
            headers.insert(name, value.clone());
        }
    }
    Ok(())
}

#[derive(Clone)]
pub struct Model {
    pub provider: Arc<Provider>,
    pub name: String,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub headers: HeaderMap,
    extra_body: Option<Value>,
}

impl Model {
    pub fn new(provider: Arc<Provider>, config: &ModelConfig) -> Result<Model, Mistake> {
        let mut model = Model::without_options(provider, config.model.as_str());
        override_headers(&mut model.headers, &config.headers)?;
        if let Some(extra) = &config.extra_body {
            if !extra.0.is_object() {
                return Err(extra.mistake("`extra-body` must be a mapping, such as `{ top_p: 0.9 }`"));
            }
            model.extra_body = Some(extra.0.clone());
        }
        Ok(Model { temperature: config.temperature, max_tokens: config.max_tokens, ..model })
    }

    pub fn without_options(provider: Arc<Provider>, name: &str) -> Model {
        let headers = provider.headers.clone();
        Model { provider, name: name.to_owned(), temperature: None, max_tokens: None, headers, extra_body: None }
    }

    /// The request as JSON, with `extra-body` merged in.
    pub fn encode(&self, request: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        let Some(extra) = &self.extra_body else { return serde_json::to_vec(request) };
        let mut request = serde_json::to_value(request)?;
        json_patch::merge(&mut request, extra);
        serde_json::to_vec(&request)
    }
}
