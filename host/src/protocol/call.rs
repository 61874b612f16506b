//! One HTTP request to an endpoint, as a protocol gets it.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use helix_exchange::{Caller, Code, Failure};
use http_body::Body as _;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::config::Endpoint;
use crate::run::{RunRequest, RunSettings, Runs, Subscription, thread_key};
use crate::session::ThreadKey;
use crate::workflow::Workflow;

/// Parsing and hashing more than this would hold up the other streams on a thread.
const INLINE_DECODE_BYTES: usize = 256 << 10;

/// An endpoint, with all that it needs to answer.
pub struct Route {
    pub endpoint: Endpoint,
    pub workflow: Arc<Workflow>,
    /// In discovery mode, the workflows that say `expose: true`, by id.
    pub exposed: BTreeMap<String, Arc<Workflow>>,
    pub runs: Arc<Runs>,
    pub settings: Arc<RunSettings>,
}

pub struct Call {
    pub route: Arc<Route>,
    pub caller: Option<Caller>,
    pub head: http::request::Parts,
    pub body: Option<hyper::body::Incoming>,
}

impl Call {
    /// The path below the endpoint's own, still percent-encoded, with no slash at either end.
    pub fn subpath(&self) -> &str {
        self.head.uri.path()[self.route.endpoint.path.len()..].trim_matches('/')
    }

    pub fn thread_key(&self, thread_id: &str) -> ThreadKey {
        thread_key(self.caller.as_ref(), thread_id)
    }

    /// Starts the route's own workflow.
    pub fn start(&self, request: RunRequest) -> impl Future<Output = Result<Subscription, Failure>> {
        self.start_workflow(&self.route.workflow, request)
    }

    pub fn start_workflow(
        &self,
        workflow: &Arc<Workflow>,
        request: RunRequest,
    ) -> impl Future<Output = Result<Subscription, Failure>> {
        self.route.runs.start(&self.route.settings, workflow, self.caller.clone(), request)
    }

    /// Reads the body, within the route's cap, and hands it to `decode` without a byte order mark.
    pub async fn decode_body<T: Send + 'static>(
        &mut self,
        decode: impl FnOnce(&[u8]) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let body = self.read_body(self.route.endpoint.max_body).await?;
        let is_small = body.len() <= INLINE_DECODE_BYTES;
        let decode = move || decode(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body));
        if is_small {
            return decode();
        }
        tokio::task::spawn_blocking(decode).await.map_err(|_| Failure::internal())?
    }

    pub async fn read_body(&mut self, limit: usize) -> Result<Bytes, Failure> {
        let too_large = || {
            let limit = bytesize::ByteSize(limit as u64);
            Failure::new(Code::TooLarge, format!("The request is larger than this endpoint's limit of {limit}."))
        };
        let Some(body) = self.body.take() else { return Ok(Bytes::new()) };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        match Limited::new(body, limit).collect().await {
            Ok(body) => Ok(body.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
            Err(_) => Err(Failure::bad_request("The request's body was cut off.")),
        }
    }
}
