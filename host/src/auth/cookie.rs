//! A credential in a cookie. Browsers send cookies for any page, so the page must be a named one.

use helix_exchange::Failure;
use http::{HeaderMap, HeaderName};
use url::Url;

use super::unauthorized;
use crate::settings::{Mistake, Text};

/// With no `Path`, a browser scopes the cookie to the endpoint as it sees it, behind any proxy.
/// `Partitioned` lets it through where third-party cookies are blocked.
const ATTRIBUTES: &str = "HttpOnly; Secure; SameSite=None; Partitioned";
/// Browsers drop a longer cookie in silence.
const MAX_COOKIE_BYTES: usize = 4096;

pub struct Cookie {
    name: String,
    origins: Vec<String>,
}

impl Cookie {
    pub fn new(name: &Text, origins: &[String]) -> Result<Cookie, Mistake> {
        // Cookies and headers are named by the same rule.
        if HeaderName::try_from(name.as_str()).is_err() {
            return Err(name.mistake(format!("`{name}` is not a cookie's name; use letters, digits, `-` and `_`")));
        }
        if origins.is_empty() {
            return Err(name.mistake(
                "a cookie counts only from a page that `corsOrigin` names; \
                 add ?corsOrigin=https://app.example.com to the URI",
            ));
        }
        Ok(Cookie { name: name.to_string(), origins: origins.to_vec() })
    }

    /// None if the request has no such cookie.
    pub fn read<'a>(&self, headers: &'a HeaderMap) -> Option<Result<&'a str, Failure>> {
        // Split as bytes, since another cookie on the line may not be ASCII.
        let pairs = headers.get_all("cookie").iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let mut pairs = pairs.filter_map(|pair| std::str::from_utf8(pair).ok()?.trim().split_once('='));
        let (_, value) = pairs.find(|(name, _)| *name == self.name)?;
        Some(match page_origin(headers).filter(|origin| self.origins.contains(origin)) {
            Some(_) => Ok(value.trim_matches('"')),
            None => Err(unauthorized("The cookie counts only from a page that this endpoint's `corsOrigin` names.")),
        })
    }

    /// A `Set-Cookie` value that lasts until the browser closes.
    pub fn holding(&self, credential: &str) -> Result<String, Failure> {
        if self.name.len() + credential.len() > MAX_COOKIE_BYTES || credential.contains([';', '"']) {
            let message = format!("A cookie holds at most {MAX_COOKIE_BYTES} bytes, and no semicolon or quote.");
            return Err(Failure::bad_request(message));
        }
        Ok(format!("{}={credential}; {ATTRIBUTES}", self.name))
    }

    pub fn removal(&self) -> String {
        format!("{}=; Max-Age=0; {ATTRIBUTES}", self.name)
    }
}

/// The origin of the page whose script made the request.
fn page_origin(headers: &HeaderMap) -> Option<String> {
    let text = |name| headers.get(name)?.to_str().ok();
    if let Some(origin) = text("origin") {
        return Some(origin.to_owned());
    }
    // A GET to the page's own origin has no `Origin`. Links and images, which a model can write, do not count.
    let is_own_script = text("sec-fetch-site") == Some("same-origin") && text("sec-fetch-dest") == Some("empty");
    let page = Url::parse(text("referer").filter(|_| is_own_script)?).ok()?;
    Some(page.origin().ascii_serialization())
}
