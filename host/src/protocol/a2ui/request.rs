//! What a request's query and headers ask for.

use helix_exchange::{Failure, names, new_id};
use http::HeaderName;

use super::dialect::Dialect;
use super::encoder::Encoder;
use crate::protocol::Call;
use crate::run::{Memory, RunRequest};
use crate::surface::{Action, Version};

pub const SESSION_HEADER: HeaderName = HeaderName::from_static("x-helix-session");

const DEFAULT_SURFACE: &str = "main";

/// Every message of a stream repeats the surface's id.
const MAX_SURFACE_ID_BYTES: usize = 256;

pub struct Parameters {
    pub message: Option<String>,
    /// The client's, or a new one for it to use next time.
    pub session: String,
    pub has_session: bool,
    surface: String,
    version: Option<String>,
}

impl Parameters {
    pub fn of(call: &Call) -> Result<Self, Failure> {
        let (mut message, mut session, mut surface, mut version) = (None, None, None, None);
        for (name, value) in url::form_urlencoded::parse(call.head.uri.query().unwrap_or_default().as_bytes()) {
            let parameter = match &*name {
                "message" => &mut message,
                "session" => &mut session,
                "surface" => &mut surface,
                "version" => &mut version,
                _ => continue,
            };
            *parameter = (!value.is_empty()).then(|| value.into_owned());
        }
        if let Some(header) = call.head.headers.get(SESSION_HEADER).filter(|header| !header.is_empty()) {
            let id =
                str::from_utf8(header.as_bytes()).map_err(|_| Failure::bad_request("X-Helix-Session is not UTF-8."))?;
            session = Some(id.to_owned());
        }
        Ok(Parameters {
            message,
            has_session: session.is_some(),
            session: session.unwrap_or_else(new_id),
            surface: surface_id(surface.as_deref().unwrap_or(DEFAULT_SURFACE))?,
            version,
        })
    }

    /// A click names its surface, and may name its version.
    pub fn take_from(&mut self, action: &Action) -> Result<(), Failure> {
        if let Some(id) = action.surface_id() {
            self.surface = surface_id(id)?;
        }
        self.version = self.version.take().or_else(|| action.body()["version"].as_str().map(str::to_owned));
        Ok(())
    }

    pub fn run_request(&self) -> RunRequest {
        let memory = if self.has_session { Memory::Session } else { Memory::None };
        let mut request = RunRequest::new(Some(self.session.clone()), None, memory);
        request.headers.insert(names::A2UI_SURFACE_ID.into(), self.surface.clone());
        (request.can_draw, request.takes_cards) = (true, false);
        request
    }

    pub fn encoder(&self, call: &Call, run_id: &str) -> Result<Encoder, Failure> {
        let endpoint = &call.route.endpoint;
        let version = self.version.as_ref().or(endpoint.version.as_ref());
        let version = version.map_or(Some(Version::default()), |name| Version::named(name));
        let version =
            version.ok_or_else(|| Failure::bad_request(format!("`version` must be {}.", Version::CHOICES)))?;
        let dialect = Dialect { version, catalog_id: endpoint.catalog_id.clone() };
        Ok(Encoder::new(dialect, self.surface.clone(), run_id.to_owned()))
    }
}

fn surface_id(id: &str) -> Result<String, Failure> {
    if id.len() > MAX_SURFACE_ID_BYTES {
        return Err(Failure::bad_request(format!("A surface's id may have at most {MAX_SURFACE_ID_BYTES} bytes.")));
    }
    Ok(id.to_owned())
}
