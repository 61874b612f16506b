//! A guest's outbound `wasi:http`: denied unless its origin is granted.

mod address;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use helix_exchange::{OneLine, RunScope};
use http::{HeaderMap, HeaderValue, Method, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use tokio::sync::Semaphore;
use url::{Origin, Url};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::Profile;
pub use address::{Clients, Resolve};

/// For one instance: enough to fan out a search, too few to be a load on anybody.
const MAX_REQUESTS: usize = 256;
const MAX_OPEN_REQUESTS: usize = 16;
const MAX_REQUEST_BYTES: usize = 16 << 20;
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// Enough to show an author each grant that is missing. A guest that loops must not fill the log.
const MAX_LOGGED_REFUSALS: usize = 8;
const BODY_WRITE_BYTES: usize = 64 << 10;
/// As in browsers. One opens a tunnel, and the others would echo a grant's secret headers.
const FORBIDDEN_METHODS: [&str; 3] = ["CONNECT", "TRACE", "TRACK"];
/// The range that a guest's own timeout is held to. The top is also the default.
const TIMEOUTS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(60));

/// The origins that one pipeline may call. The default is none.
#[derive(Default)]
pub struct Grants {
    pub origins: Vec<Grant>,
    pub clients: Arc<Clients>,
}

pub struct Grant {
    pub origin: Origin,
    /// Whether its name may lead to a loopback or private address.
    pub private: bool,
    /// Secrets, added after the destination is checked. They replace the guest's own headers.
    pub headers: HeaderMap,
    /// Sends the caller's bearer token as `Authorization`.
    pub forward_token: bool,
}

pub(crate) struct Egress {
    profile: Arc<Profile>,
    scope: Arc<RunScope>,
    sent: usize,
    open: Arc<Semaphore>,
    /// Made by the first request, since most runs make none.
    refusals: Option<Arc<Refusals>>,
}

/// A guest gets only an error code, so the log tells its author what to change.
struct Refusals {
    profile: Arc<Profile>,
    scope: Arc<RunScope>,
    count: AtomicUsize,
}

impl Refusals {
    fn log(&self, reason: &str) {
        if self.count.fetch_add(1, Ordering::Relaxed) < MAX_LOGGED_REFUSALS {
            let (pipeline, run) = (&self.profile.name, &self.scope.run_id);
            tracing::warn!(%pipeline, %run, "Denied: {pipeline} {}", OneLine(reason));
        }
    }
}

/// A request that may be sent, with its secrets.
struct Authorized {
    url: Url,
    headers: HeaderMap,
    private: bool,
}

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

impl Egress {
    pub fn new(profile: Arc<Profile>, scope: Arc<RunScope>) -> Self {
        Egress { profile, scope, sent: 0, open: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)), refusals: None }
    }

    fn authorize(&mut self, request: &http::request::Parts, refusals: &Refusals) -> Result<Authorized, Error> {
        let has_userinfo = request.uri.authority().is_some_and(|authority| authority.as_str().contains('@'));
        if has_userinfo || !request.uri.path().starts_with('/') {
            refusals.log("may not use a URL that has a user name or no path");
            return Err(Error::HttpRequestUriInvalid);
        }
        if FORBIDDEN_METHODS.iter().any(|method| method.eq_ignore_ascii_case(request.method.as_str())) {
            refusals.log(&format!("may not make {} requests", request.method));
            return Err(Error::HttpRequestMethodInvalid);
        }
        let url = Url::parse(&request.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let (grants, origin) = (&self.profile.egress, url.origin());
        let Some(grant) = grants.origins.iter().find(|grant| grant.origin == origin) else {
            let origin = origin.ascii_serialization();
            refusals.log(&format!("may not call {origin}; add `allow: {{ http: [\"{origin}\"] }}` to its entry"));
            return Err(Error::HttpRequestDenied);
        };
        self.sent += 1;
        if self.sent > MAX_REQUESTS {
            refusals.log(&format!("may make {MAX_REQUESTS} HTTP requests in one run"));
            return Err(Error::ConnectionLimitReached);
        }
        let mut headers = request.headers.clone();
        headers.remove(header::HOST);
        headers.extend(crate::trace::traceparent());
        headers.extend(grant.headers.clone());
        let token = self.scope.caller.as_ref().and_then(|caller| caller.token.as_ref());
        if let Some(token) = token.filter(|_| grant.forward_token) {
            let mut value: HeaderValue = format!("Bearer {token}").parse().map_err(|_| Error::ConfigurationError)?;
            value.set_sensitive(true);
            headers.insert(header::AUTHORIZATION, value);
        }
        Ok(Authorized { url, headers, private: grant.private })
    }
}

/// An empty body is sent with a length, since many servers refuse a chunked one.
async fn with_body(
    builder: reqwest::RequestBuilder,
    head: &http::request::Parts,
    body: WasiBody,
) -> reqwest::RequestBuilder {
    let mut body = Limited::new(body, MAX_REQUEST_BYTES).into_data_stream();
    if head.headers.contains_key(header::CONTENT_LENGTH) {
        return builder.body(reqwest::Body::wrap_stream(body));
    }
    if matches!(head.method, Method::GET | Method::HEAD) {
        return builder;
    }
    match body.next().await {
        Some(first) => builder.body(reqwest::Body::wrap_stream(futures::stream::iter([first]).chain(body))),
        None => builder.header(header::CONTENT_LENGTH, 0),
    }
}

impl WasiHttpHooks for Egress {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Done), Error>> + Send> {
        let (head, body) = request.into_parts();
        let new = || Arc::new(Refusals { profile: self.profile.clone(), scope: self.scope.clone(), count: 0.into() });
        let refusals = self.refusals.get_or_insert_with(new).clone();
        let (authorized, open) = (self.authorize(&head, &refusals), self.open.clone().try_acquire_owned());
        let timeout = options.and_then(|options| options.first_byte_timeout).unwrap_or(TIMEOUTS.1);
        Box::new(async move {
            let Authorized { url, headers, private } = authorized?;
            let Ok(open) = open else {
                refusals.log(&format!("may have {MAX_OPEN_REQUESTS} HTTP requests open at once"));
                return Err(Error::ConnectionLimitReached);
            };
            let client = refusals.profile.egress.clients.for_url(&url, private).await?;
            let builder = client.request(head.method.clone(), url).headers(headers);
            let send = async { with_body(builder, &head, body).await.send().await };
            let response = tokio::time::timeout(timeout.clamp(TIMEOUTS.0, TIMEOUTS.1), send).await;
            let response = response.map_err(|_| Error::HttpResponseTimeout)?.map_err(|error| {
                let error = address::explain(&error);
                if matches!(error, Error::DestinationIpProhibited) {
                    let host = head.uri.host().unwrap_or_default();
                    let reason =
                        format!("may not reach {host} at a private address; add `private: true` to that grant");
                    refusals.log(&reason);
                }
                error
            })?;
            let response = http::Response::<reqwest::Body>::from(response).map(|body| {
                let frames = Limited::new(body, MAX_RESPONSE_BYTES).into_data_stream().map_ok(move |bytes: Bytes| {
                    // The request counts as open for as long as its body lives.
                    let _open = &open;
                    http_body::Frame::data(bytes)
                });
                StreamBody::new(frames.map_err(|_| Error::HttpResponseIncomplete)).boxed_unsync()
            });
            Ok((response, Box::new(async { Ok(()) }) as Done))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BODY_WRITE_BYTES
    }

    fn p3_outgoing_body_chunk_size(&mut self) -> usize {
        BODY_WRITE_BYTES
    }
}
