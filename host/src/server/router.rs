//! The endpoints on one address.

use std::collections::HashMap;
use std::sync::Arc;

use axum::response::Response;
use http::{HeaderValue, Method, Request, header};
use hyper::body::Incoming;

use super::cors;
use crate::protocol::{self, Call, Route};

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

    pub fn handle(&self, request: Request<Incoming>) -> impl Future<Output = Response> + use<> {
        let route = self.find(request.uri().path()).cloned();
        async move {
            let Some(route) = route else {
                let mut response = protocol::refusal(&protocol::not_found());
                response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
                return response;
            };
            let (head, body) = request.into_parts();
            let origin = cors::named_origin(&route.endpoint, &head.headers).cloned();
            let mut response = if head.method == Method::OPTIONS {
                cors::preflight(&head.headers)
            } else {
                let call = Call { route: route.clone(), caller: None, head, body: Some(body) };
                protocol::handle(call).await.unwrap_or_else(|failure| protocol::refusal(&failure))
            };
            cors::allow(&route.endpoint, origin, response.headers_mut());
            response
        }
    }
}
