//! Who is calling: API keys and JSON Web Tokens, from a header or a cookie.

mod api_key;
mod config;
mod cookie;
mod jwks;
mod jwt;

use axum::response::{IntoResponse, Response};
use helix_exchange::{Caller, Code, Failure};
use http::{HeaderMap, StatusCode, header};

pub use config::AuthConfig;

use crate::settings::{Endpoint, Mistake};
use api_key::ApiKeys;
use cookie::Cookie;
use jwt::Issuers;

/// One endpoint's `auth:`.
pub struct Auth {
    api_keys: ApiKeys,
    issuers: Issuers,
    cookie: Option<Cookie>,
}

impl std::fmt::Debug for Auth {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Auth").finish_non_exhaustive()
    }
}

impl Auth {
    /// Does no I/O: key sets are fetched when a token first needs them.
    pub fn new(config: &AuthConfig, endpoint: &Endpoint) -> Result<Auth, Mistake> {
        if config.api_keys.is_empty() && config.jwt.is_empty() {
            let message = "this trigger's `auth` lets nobody in; give it `api-keys` or `jwt`, or remove it".into();
            return Err(Mistake { line: endpoint.line, message });
        }
        Ok(Auth {
            api_keys: ApiKeys::new(&config.api_keys)?,
            issuers: Issuers::new(&config.jwt)?,
            cookie: config.cookie.as_ref().map(|name| Cookie::new(name, &endpoint.cors_origins)).transpose()?,
        })
    }

    pub async fn verify(&self, headers: &HeaderMap) -> Result<Caller, Failure> {
        let in_cookie = || self.cookie.as_ref()?.read(headers);
        let credential = in_header(headers).map(Ok).or_else(in_cookie).ok_or_else(missing)??;
        match self.api_keys.holder_of(credential) {
            Some(holder) => Ok(holder.clone()),
            None => self.issuers.verify(credential).await,
        }
    }

    /// Moves the request's credential from its header into the cookie, which EventSource can send.
    pub async fn sign_in(&self, headers: &HeaderMap) -> Result<Response, Failure> {
        let (cookie, credential) = (self.cookie()?, in_header(headers).ok_or_else(missing)?);
        self.verify(headers).await?;
        Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie.holding(credential)?)]).into_response())
    }

    pub fn sign_out(&self) -> Result<Response, Failure> {
        Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, self.cookie()?.removal())]).into_response())
    }

    fn cookie(&self) -> Result<&Cookie, Failure> {
        self.cookie.as_ref().ok_or_else(|| Failure::new(Code::NotFound, "This endpoint's `auth` names no `cookie`."))
    }
}

fn in_header(headers: &HeaderMap) -> Option<&str> {
    bearer_token(headers).or_else(|| headers.get("x-api-key")?.to_str().ok().map(str::trim))
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn missing() -> Failure {
    unauthorized("This endpoint needs a token or a key. Send it as `Authorization: Bearer ...`.")
}

fn unauthorized(message: impl Into<String>) -> Failure {
    Failure::new(Code::Unauthorized, message)
}
