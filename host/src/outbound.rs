//! The HTTP client for servers that the operator named: models, MCP, OCR, key sets.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use helix_exchange::{Code, Failure};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, redirect};
use url::Url;

use crate::settings::{Mistake, Text};

/// Enough for a TLS handshake across the world, and short enough to leave time for a fallback.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter values are settings, not keys, and would match inside ordinary words.
const SHORTEST_KEY: usize = 6;
/// Enough of a server's error to see its cause.
const LOGGED_CHARS: usize = 1000;

/// The pooled client for this URL's scheme. It follows no redirects, which could carry a key to
/// another server, and sets no limit on the time that a reply takes.
///
/// Only the https client loads the system's certificates, which takes tens of milliseconds, and
/// only it obeys `HTTPS_PROXY`: plain http is for servers nearby.
pub fn http_client(url: &Url) -> Result<&'static Client, Failure> {
    static PLAIN: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().tls_certs_only([]).no_proxy().build());
    static SECURE: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().build());
    let client = if url.scheme() == "https" { &*SECURE } else { &*PLAIN };
    client.as_ref().map_err(|error| {
        tracing::error!(?error, "cannot make outbound calls; are the system's CA certificates installed?");
        Failure::new(Code::Unavailable, "The host cannot make outbound calls. Its log says why.")
    })
}

fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("helix-wasm-host/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        // HTTP/2 would put all calls on one connection, where they queue past the server's limit on streams.
        .http1_only()
}

/// A setting that must be an http or https URL. The mistake does not repeat it: it may hold a key.
pub fn http_url(text: &Text, setting: &str) -> Result<Url, Mistake> {
    let url = Url::parse(text.as_str().trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        None => Err(text.mistake(format!("`{setting}` must be a whole URL that starts with http:// or https://"))),
        Some(url) if url.authority().contains('@') => {
            Err(text.mistake(format!("`{setting}` may not hold a user name or password; send those in a header")))
        }
        Some(url) => Ok(url),
    }
}

/// A `headers:` setting. Its values are marked as secrets.
pub fn header_map(headers: &BTreeMap<String, Text>) -> Result<HeaderMap, Mistake> {
    let header = |(name, value): (&String, &Text)| {
        let parsed = HeaderName::try_from(name).map_err(|_| value.mistake(format!("`{name}` is not a header name")))?;
        let secret = secret_header(value.as_str())
            .ok_or_else(|| value.mistake(format!("the header `{name}` holds a line break or a control character")))?;
        Ok((parsed, secret))
    };
    headers.iter().map(header).collect()
}

pub fn secret_header(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(value.trim()).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// A server's words for the log, without the keys that it may echo from the URL's query or from
/// headers marked as secrets.
pub fn scrub<'a>(text: &str, url: &'a Url, headers: impl Iterator<Item = &'a HeaderValue>) -> String {
    let secret_headers = headers.filter(|value| value.is_sensitive());
    let words = secret_headers.filter_map(|value| value.to_str().ok()?.rsplit(' ').next().map(Into::into));
    let as_sent = url.query().unwrap_or_default().split('&').filter_map(|pair| Some(pair.split_once('=')?.1.into()));
    let keys =
        words.chain(as_sent).chain(url.query_pairs().map(|(_, value)| value)).filter(|key| key.len() >= SHORTEST_KEY);
    keys.fold(text.to_owned(), |text, key| text.replace(&*key, "[key]")).chars().take(LOGGED_CHARS).collect()
}
