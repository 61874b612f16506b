//! One HTTP request to an endpoint, as a protocol gets it.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
use helix_exchange::{Caller, Failure};
use hyper::body::Incoming;
use tokio::sync::OwnedSemaphorePermit;

use super::body;
use crate::auth::Auth;
use crate::run::{Arrival, RunRequest, RunSettings, Runs, Subscription, thread_key};
use crate::session::ThreadKey;
use crate::settings::Endpoint;
use crate::telemetry::TRACEPARENT;
use crate::workflow::Workflow;

/// Parsing and hashing more than this would hold up the other streams on a thread.
const INLINE_DECODE_BYTES: usize = 256 << 10;

/// An endpoint, with all that it needs to answer.
pub struct Route {
    pub endpoint: Endpoint,
    pub auth: Option<Auth>,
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
    pub body: Option<Incoming>,
    peer: IpAddr,
    /// Room for the body as it came.
    room: body::Room,
    /// Room for what a large body was decoded into, which its run then holds.
    memory: Option<Arc<OwnedSemaphorePermit>>,
}

impl Call {
    pub fn new(route: Arc<Route>, head: http::request::Parts, body: Incoming, peer: IpAddr) -> Call {
        Call { route, caller: None, head, body: Some(body), peer, room: Default::default(), memory: None }
    }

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
        let arrival = Arrival {
            address: Some(self.client_address()),
            traceparent: self.head.headers.get(TRACEPARENT).and_then(|value| value.to_str().ok()),
            memory: self.memory.clone(),
        };
        self.route.runs.start_arrival(&self.route.settings, workflow, self.caller.clone(), request, arrival)
    }

    /// Reads the body, within the route's cap, and hands it to `decode` without a byte order mark.
    pub async fn decode_body<T: Send + 'static>(
        &mut self,
        decode: impl FnOnce(&[u8]) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let body = self.read_body(self.route.endpoint.max_body).await?;
        let (size, text) = (body.len(), body.clone());
        let values = work_on(size, move || body::count_values(&text)).await?;
        let patience = self.route.settings.limits.body_timeout;
        self.memory = self.route.runs.admission().memory_for(body::weight(size, values), patience).await?;
        let _room = std::mem::take(&mut self.room);
        work_on(size, move || decode(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body))).await
    }

    pub async fn read_body(&mut self, limit: usize) -> Result<Bytes, Failure> {
        let Some(body) = self.body.take() else { return Ok(Bytes::new()) };
        body::read(body, limit, self.route.settings.limits.body_timeout, &mut self.room).await
    }

    /// The last address in `X-Forwarded-For` that a known proxy vouches for, or else the peer's.
    pub(super) fn client_address(&self) -> IpAddr {
        let lines = self.head.headers.get_all("x-forwarded-for").into_iter().rev();
        let mut hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
        let parse = |hop: &str| hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok();
        let mut address = self.peer.to_canonical();
        while self.route.settings.limits.is_proxy(address)
            && let Some(earlier) = hops.next().and_then(parse)
        {
            address = earlier.to_canonical();
        }
        address
    }
}

/// Does quick work here, and work on a large body on another thread.
async fn work_on<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    if bytes <= INLINE_DECODE_BYTES {
        return work();
    }
    tokio::task::spawn_blocking(work).await.map_err(|_| Failure::internal())?
}
