//! The endpoints on one address.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::response::Response;
use helix_exchange::{Code, Failure};
use http::{Method, Request, header};
use hyper::body::Incoming;

use super::connections::Timeouts;
use super::{cors, probe};
use crate::protocol::{self, Call, Route};
use crate::settings::HostLimits;

pub struct Router {
    by_path: HashMap<String, Arc<Route>>,
    longest_path: usize,
}

impl Router {
    pub fn new(routes: &[Arc<Route>]) -> Router {
        let by_path: HashMap<_, _> = routes.iter().map(|route| (route.endpoint.path.clone(), route.clone())).collect();
        Router { longest_path: by_path.keys().map(String::len).max().unwrap_or(0), by_path }
    }

    /// The endpoint with the longest path that is the request's, or above it.
    fn find(&self, path: &str) -> Option<&Arc<Route>> {
        let ends = std::iter::once(path.len()).chain(path.rmatch_indices('/').map(|(slash, _)| slash));
        ends.filter(|end| *end <= self.longest_path).find_map(|end| self.by_path.get(&path[..end]))
    }

    pub(super) async fn handle(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let path = request.uri().path();
        if let Some(route) = self.by_path.values().next()
            && !self.by_path.contains_key(path)
            && let Some(response) = probe(path, &route.runs).await
        {
            return response;
        }
        let Some(route) = self.find(path) else { return cors::for_anyone(protocol::refusal(&protocol::not_found())) };
        let (head, body) = request.into_parts();
        let origin = cors::named_origin(&route.endpoint, &head.headers).cloned();
        let mut response = if head.method == Method::OPTIONS {
            cors::preflight(&head.headers)
        } else {
            answer(&mut Call::new(route.clone(), head, body, peer))
                .await
                .unwrap_or_else(|failure| refusal(route, &failure))
        };
        cors::allow(&route.endpoint, origin, response.headers_mut());
        response
    }

    pub(super) fn timeouts(&self) -> Timeouts {
        let any = self.by_path.values().next();
        any.map_or_else(|| (&HostLimits::default()).into(), |route| (&route.settings.limits).into())
    }
}

async fn answer(call: &mut Call) -> Result<Response, Failure> {
    cors::check_site(&call.route.endpoint, &call.head.headers)?;
    protocol::handle(call).await
}

fn refusal(route: &Route, failure: &Failure) -> Response {
    let mut response = protocol::refusal(failure);
    if let Some(wait) = route.settings.limits.run_interval().filter(|_| failure.code == Code::RateLimited) {
        response.headers_mut().insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
    }
    response
}
