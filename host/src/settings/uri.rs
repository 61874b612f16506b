//! The URIs of triggers and targets.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use super::{Mistake, Size, Text};

/// The reference's "10 MB".
const DEFAULT_MAX_BODY: Size = Size::mib(10);
/// Past the 20 MB that CopilotKit's file picker allows, and what providers take in one request.
const DEFAULT_MAX_UPLOAD: Size = Size::mib(32);
/// Eight of the largest files, attached and not yet sent.
const DEFAULT_UPLOAD_QUOTA: Size = Size::mib(256);
/// A run mostly waits on a model, so a queue needs many workers to be of use.
const DEFAULT_WORKERS: u32 = 64;
const DEFAULT_QUEUE_SIZE: u32 = 1000;

pub enum Trigger {
    Http(Endpoint),
    /// With the workflow's own target, such as `direct://ask`, and for `seda://` its queue.
    Internal(String, Option<Queue>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Agui,
    A2ui,
}

impl Display for Protocol {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Protocol::Agui => "AG-UI",
            Protocol::A2ui => "A2UI",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub protocol: Protocol,
    /// `host:port`.
    pub address: String,
    /// Percent-encoded, with no slash at the end: the root is empty.
    pub path: String,
    pub name: String,
    pub native: bool,
    /// Empty allows any origin, without credentials.
    pub cors_origins: Vec<String>,
    pub max_body: usize,
    pub max_upload: usize,
    /// For one caller's uploads that no message names yet.
    pub upload_quota: u64,
    /// Whether runs outlive a dropped connection.
    pub resumable: bool,
    /// A2UI's default version, as written.
    pub version: Option<String>,
    pub catalog_id: Option<String>,
    /// The line of the URI.
    pub line: u64,
}

pub struct Queue {
    /// Calls that may wait.
    pub size: u32,
    pub workers: u32,
}

impl Trigger {
    pub fn parse(uri: &Text) -> Result<Trigger, Mistake> {
        let mut parts = Parts::of(uri, "agui://127.0.0.1:4100/ or direct://NAME")?;
        let trigger = match parts.scheme {
            "agui" => Trigger::Http(Endpoint::parse(Protocol::Agui, &mut parts)?),
            "a2ui" => Trigger::Http(Endpoint::parse(Protocol::A2ui, &mut parts)?),
            "direct" => Trigger::Internal(parts.target()?, None),
            "seda" => {
                let size = parts.take("size", "a whole number")?.unwrap_or(DEFAULT_QUEUE_SIZE);
                let workers: Option<std::num::NonZeroU32> = parts.take("concurrentConsumers", "1 or more")?;
                Trigger::Internal(
                    parts.target()?,
                    Some(Queue { size, workers: workers.map_or(DEFAULT_WORKERS, Into::into) }),
                )
            }
            other => {
                return Err(
                    uri.mistake(format!("`{other}://` is not a trigger; use agui://, a2ui://, direct:// or seda://"))
                );
            }
        };
        parts.finish().map(|()| trigger)
    }
}

impl Endpoint {
    fn parse(protocol: Protocol, parts: &mut Parts<'_>) -> Result<Endpoint, Mistake> {
        let (default_port, default_name) = match protocol {
            Protocol::Agui => (4100, "helix-agui"),
            Protocol::A2ui => (4200, "helix-a2ui"),
        };
        let host = if parts.rest.is_empty() || parts.rest.starts_with([':', '/']) { "127.0.0.1" } else { "" };
        let url = Url::parse(&format!("{}://{host}{}", parts.scheme, parts.rest)).map_err(|error| {
            parts.uri.mistake(format!("{error} in `{}`; write {}://HOST:PORT/PATH", parts.uri, parts.scheme))
        })?;
        if let Some(port) = url.host_str().filter(|host| host.parse::<u16>().is_ok() && url.port().is_none()) {
            return Err(parts
                .uri
                .mistake(format!("`{port}` is no host; for a port, write {}://:{port}/", parts.scheme)));
        }
        let mut cors_origins = Vec::new();
        while let Some(list) = parts.take::<String>("corsOrigin", "an origin")? {
            for origin in list.split(',').map(str::trim) {
                cors_origins.push(cors_origin(origin).ok_or_else(|| {
                    parts
                        .uri
                        .mistake(format!("corsOrigin `{origin}` is not `*` or an origin like https://app.example.com"))
                })?);
            }
        }
        if cors_origins.iter().any(|origin| origin == "*") {
            cors_origins.clear();
        }
        let is_a2ui = protocol == Protocol::A2ui;
        let mut upload_size = |name| if is_a2ui { Ok(None) } else { parts.take_size(name) };
        let (max_upload, upload_quota) = (upload_size("maxUpload")?, upload_size("uploadQuota")?);
        Ok(Endpoint {
            protocol,
            address: format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(default_port)),
            path: url.path().trim_end_matches('/').to_owned(),
            name: parts.take("name", "text")?.unwrap_or_else(|| default_name.into()),
            native: is_a2ui || parts.take("native", "true or false")?.unwrap_or(false),
            cors_origins,
            max_body: parts.take_size("maxBody")?.unwrap_or(DEFAULT_MAX_BODY).bytes() as usize,
            max_upload: max_upload.unwrap_or(DEFAULT_MAX_UPLOAD).bytes() as usize,
            upload_quota: upload_quota.unwrap_or(DEFAULT_UPLOAD_QUOTA).bytes(),
            resumable: parts.take("resumable", "true or false")?.unwrap_or(false),
            version: if is_a2ui { parts.take("version", "text")? } else { None },
            catalog_id: if is_a2ui { parts.take("catalogId", "text")? } else { None },
            line: parts.uri.line,
        })
    }
}

/// As a browser sends it: in lower case, with no default port and no slash at the end.
fn cors_origin(written: &str) -> Option<String> {
    if written == "*" {
        return Some(written.into());
    }
    let url = Url::parse(written).ok().filter(|url| matches!(url.path(), "" | "/"))?;
    let host = url.host_str().filter(|host| !host.contains('*'))?;
    Some(format!("{}://{host}{}", url.scheme(), url.port().map(|port| format!(":{port}")).unwrap_or_default()))
}

pub struct TargetUri {
    /// The URI without its parameters.
    pub name: String,
    /// False for a `seda://` call that is queued and left to run.
    pub wait: bool,
}

impl TargetUri {
    pub fn parse(uri: &Text) -> Result<TargetUri, Mistake> {
        let mut parts = Parts::of(uri, "agent://NAME, wasm://NAME or direct://NAME")?;
        let wait = match parts.scheme {
            "agent" | "wasm" | "direct" => true,
            "seda" => parts.take("wait", "true or false")?.unwrap_or(true),
            scheme @ ("agui" | "a2ui") => {
                return Err(uri.mistake(format!(
                    "`{scheme}://` only receives calls, so it cannot be a target; move its steps to a direct:// workflow and call that"
                )));
            }
            other => {
                return Err(
                    uri.mistake(format!("`{other}://` is not a target; use agent://, wasm://, direct:// or seda://"))
                );
            }
        };
        let name = parts.target()?;
        parts.finish().map(|()| TargetUri { name, wait })
    }
}

/// A URI being read. Any parameter that nobody takes is a mistake.
struct Parts<'a> {
    uri: &'a Text,
    scheme: &'a str,
    rest: &'a str,
    parameters: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    known: Vec<&'static str>,
}

impl<'a> Parts<'a> {
    fn of(uri: &'a Text, examples: &str) -> Result<Self, Mistake> {
        let missing = || uri.mistake(format!("`{uri}` has no scheme; write it like {examples}"));
        let (scheme, rest) = uri.as_str().trim().split_once("://").ok_or_else(missing)?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        Ok(Parts {
            uri,
            scheme,
            rest,
            parameters: url::form_urlencoded::parse(query.as_bytes()).collect(),
            known: Vec::new(),
        })
    }

    fn target(&self) -> Result<String, Mistake> {
        match percent_decode_str(self.rest.trim_end_matches('/')).decode_utf8_lossy() {
            name if name.is_empty() => Err(self.uri.mistake(format!("`{}` needs a name after `://`", self.uri))),
            name => Ok(format!("{}://{name}", self.scheme)),
        }
    }

    fn take<T: FromStr<Err: Display>>(&mut self, name: &'static str, expected: &str) -> Result<Option<T>, Mistake> {
        if !self.known.contains(&name) {
            self.known.push(name);
        }
        let Some(index) = self.parameters.iter().position(|(written, _)| written == name) else { return Ok(None) };
        let (_, value) = self.parameters.remove(index);
        value.parse().map(Some).map_err(|_| self.uri.mistake(format!("`{name}={value}` must be {expected}")))
    }

    fn take_size(&mut self, name: &'static str) -> Result<Option<Size>, Mistake> {
        self.take(name, "a size with its unit, such as 25MiB")
    }

    fn finish(self) -> Result<(), Mistake> {
        let Some((name, _)) = self.parameters.first() else { return Ok(()) };
        Err(self.uri.mistake(match self.known.as_slice() {
            known if known.contains(&name.as_ref()) => format!("the parameter `{name}` is given twice; keep one"),
            [] => format!("unknown parameter `{name}`; {}:// takes none here", self.scheme),
            known => format!("unknown parameter `{name}`; {}:// takes {}", self.scheme, known.join(", ")),
        }))
    }
}
