//! Requests to the origins in `allow.http`. The host adds their secrets, and follows no redirects.
//!
//! ```
//! #[helix::pipeline]
//! async fn run(exchange: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
//!     let search = helix::http::Request::get("https://api.example.com/search").query("q", &exchange.text());
//!     let titles: Vec<String> = search.send().await?.error_for_status()?.json().await?;
//!     out.text(titles.join("\n")).await
//! }
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, host};

/// A request that has not been sent yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "nothing happens until `send`"]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

impl Request {
    /// A request with any method, such as `PUT`.
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Request { method: method.into(), url: url.into(), headers: Vec::new(), body: None }
    }

    /// A `GET` request.
    pub fn get(url: impl Into<String>) -> Self {
        Request::new("GET", url)
    }

    /// A `POST` request.
    pub fn post(url: impl Into<String>) -> Self {
        Request::new("POST", url)
    }

    /// Adds a parameter to the URL, escaped.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.push(if self.url.contains('?') { '&' } else { '?' });
        let start = self.url.len();
        form_urlencoded::Serializer::for_suffix(&mut self.url, start).append_pair(name, value);
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, bytes: impl Into<Vec<u8>>) -> Self {
        Request { body: Some(bytes.into()), ..self }
    }

    /// Sets a JSON body and its `content-type`.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Waits for the head of the response. An origin that is not granted is an error with the code `denied`.
    pub async fn send(self) -> Result<Response> {
        host::http::send(self).await
    }
}

/// A response whose body is still to be read.
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub(crate) body: host::http::Body,
}

impl Response {
    /// The first header of that name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Makes any status but 2xx a private error.
    pub fn error_for_status(self) -> Result<Self> {
        match self.status {
            200..300 => Ok(self),
            status => Err(Error::private(format_args!("an HTTP request got the status {status}"))),
        }
    }

    /// The next piece of the body, or None at its end. A body that is cut short is an error. Giving up the
    /// wait, as a timeout does, loses no piece.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        self.body.read().await
    }

    /// The whole body.
    pub async fn bytes(mut self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(bytes) = self.chunk().await? {
            body.extend(bytes);
        }
        Ok(body)
    }

    /// The whole body, which must be UTF-8.
    pub async fn text(self) -> Result<String> {
        Ok(String::from_utf8(self.bytes().await?)?)
    }

    /// The whole body, as JSON.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_slice(&self.bytes().await?)?)
    }
}

pub(crate) fn denied() -> Error {
    Error::new("The pipeline may not call that address. The host's log says what to grant.").with_code("denied")
}
