//! Components in OCI registries, in the Wasm OCI artifact layout.

mod copies;
mod pull;
mod push;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
pub use oci_client::Reference;
use oci_client::client::{Client, ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use url::{Host, Url};

pub use copies::Copies;

use super::DeployConfig;
use crate::settings::Mistake;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
/// On the layer, so that the layout keeps its one layer and a pinned digest covers the signature.
const SIGNATURE_ANNOTATION: &str = "helix.signature.minisign";

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Of silence. A registry may take this long to check a large upload.
const READ_TIME: Duration = Duration::from_secs(120);

/// Reads `oci://REGISTRY/NAME[:TAG][@sha256:DIGEST]`, with or without its scheme.
pub fn reference(written: &str) -> anyhow::Result<Reference> {
    let form = "write it as oci://REGISTRY/NAME:TAG or oci://REGISTRY/NAME@sha256:DIGEST, with NAME in lower case";
    let rest = written.strip_prefix("oci://").unwrap_or(written);
    // Other tools take a missing registry for Docker Hub, where anybody may own the name.
    let registry = rest.split_once('/').map(|(registry, _)| registry).unwrap_or_default();
    ensure!(!registry.contains('@'), "a login belongs under `deploy.registries`, not in an oci:// reference");
    ensure!(registry.contains(['.', ':']) || registry == "localhost", "`{written}` names no registry; {form}");
    rest.parse().ok().with_context(|| format!("`{written}` is not a reference; {form}"))
}

fn pinned(reference: &Reference, digest: &str) -> String {
    format!("oci://{}/{}@{digest}", reference.registry(), reference.repository())
}

/// How each registry is spoken to.
#[derive(Default)]
pub struct Registries(HashMap<String, Access>);

#[derive(Clone, Default)]
struct Access {
    login: Option<(String, String)>,
    plain_http: Option<bool>,
}

impl Registries {
    pub fn new(config: &DeployConfig) -> Result<Registries, Mistake> {
        let mut registries = HashMap::new();
        for registry in &config.registries {
            let host = &registry.host;
            if host.as_str().is_empty() || host.as_str().contains(['/', '@']) {
                return Err(host.mistake("`host` takes no scheme or path; write it like registry.example.com:5000"));
            }
            let login = match (&registry.username, &registry.password) {
                (Some(username), Some(password)) => Some((username.to_string(), password.to_string())),
                (None, None) => None,
                _ => return Err(host.mistake("a registry needs both `username` and `password`, or neither")),
            };
            let access = Access { login, plain_http: registry.plain_http };
            if registries.insert(host.as_str().to_ascii_lowercase(), access).is_some() {
                return Err(host.mistake(format!("the registry {host} is listed twice; keep one")));
            }
        }
        Ok(Registries(registries))
    }

    /// For the registry of this reference alone.
    pub fn log_in(&mut self, reference: &Reference, username: String, password: String) {
        self.0.entry(reference.registry().to_ascii_lowercase()).or_default().login = Some((username, password));
    }

    fn connect(&self, reference: &Reference) -> anyhow::Result<(Client, RegistryAuth)> {
        let access = self.0.get(&reference.registry().to_ascii_lowercase()).cloned().unwrap_or_default();
        let plain_http = access.plain_http.unwrap_or_else(|| is_loopback(reference.registry()));
        let client = Client::try_from(ClientConfig {
            protocol: if plain_http { ClientProtocol::Http } else { ClientProtocol::Https },
            connect_timeout: Some(CONNECT_TIME),
            read_timeout: Some(READ_TIME),
            // Several large registries refuse uploads in chunks.
            use_monolithic_push: true,
            user_agent: concat!("helix-wasm-host/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        });
        let basic = |(username, password)| RegistryAuth::Basic(username, password);
        Ok((client.map_err(explain)?, access.login.map_or(RegistryAuth::Anonymous, basic)))
    }
}

fn is_loopback(registry: &str) -> bool {
    Url::parse(&format!("http://{registry}")).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    })
}

fn explain(error: OciDistributionError) -> anyhow::Error {
    use OciDistributionError::*;
    use OciErrorCode::{Denied, ManifestUnknown, NameUnknown, Unauthorized};
    let says = |codes: &[OciErrorCode]| matches!(&error, RegistryError { envelope, .. } if envelope.errors.iter().any(|it| codes.contains(&it.code)));
    match error {
        _ if says(&[ManifestUnknown, NameUnknown]) => {
            anyhow!("the registry has nothing by that name and tag or digest")
        }
        _ if says(&[Unauthorized, Denied]) => refused_login(),
        AuthenticationFailure(_) | UnauthorizedError { .. } | ServerError { code: 401 | 403, .. } => refused_login(),
        DigestError(_) => changed(),
        RequestError(error) => anyhow!("no answer from the registry: {}", anyhow::Error::from(error).root_cause()),
        // It may quote a whole page of the server's.
        other => anyhow!("{:.300}", helix_exchange::OneLine(&other.to_string()).to_string()),
    }
}

fn refused_login() -> anyhow::Error {
    anyhow!("the registry refused access; check the name, and the `username` and `password` under `deploy.registries`")
}

fn changed() -> anyhow::Error {
    anyhow!("what the registry sent does not match its digest: it was changed after it was pushed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_spoken_to_in_the_clear() {
        assert!(["localhost", "localhost:5000", "127.0.0.2:5000", "[::1]:5000"].into_iter().all(is_loopback));
        assert!(!["localhost.example", "127.0.0.1.example", "10.0.0.1:5000"].into_iter().any(is_loopback));
    }
}
