//! The sockets that the endpoints need: one for each address.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;

use crate::protocol::{Route, own_segments};
use crate::server::{Listener, Router};
use crate::settings::{Endpoint, Mistake};

/// By the address as written.
#[derive(Default)]
pub struct Listeners(BTreeMap<String, Listener>);

impl Listeners {
    /// Serves exactly these routes from now on, or fails and changes nothing. An address that stays
    /// keeps its socket and its connections.
    pub async fn serve(&mut self, routes: &[Arc<Route>]) -> Result<(), Mistake> {
        let mut by_address: BTreeMap<&str, Vec<Arc<Route>>> = BTreeMap::new();
        for route in routes {
            by_address.entry(&route.endpoint.address).or_default().push(route.clone());
        }
        let mut opened = BTreeMap::new();
        for (address, routes) in by_address.iter().filter(|(address, _)| !self.0.contains_key(**address)) {
            match Listener::bind(address, Router::new(routes)).await {
                Ok(listener) => _ = opened.insert(address.to_string(), listener),
                Err(error) => {
                    opened.into_values().for_each(retire);
                    return Err(self.explain(&routes[0].endpoint, &error));
                }
            }
        }
        for (address, listener) in std::mem::replace(&mut self.0, opened) {
            match by_address.get(address.as_str()) {
                Some(routes) => {
                    listener.router.store(Arc::new(Router::new(routes)));
                    self.0.insert(address, listener);
                }
                None => retire(listener),
            }
        }
        Ok(())
    }

    /// Where each route leads, with the port that it really has.
    pub fn describe(&self, routes: &[Arc<Route>]) -> Vec<String> {
        let line = |route: &Arc<Route>| Some(describe(route, self.0.get(&route.endpoint.address)?.address));
        routes.iter().filter_map(line).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Stops accepting. Connections that are open go on.
    pub fn close(&mut self) {
        self.0.clear();
    }

    fn explain(&self, Endpoint { address, line, .. }: &Endpoint, error: &std::io::Error) -> Mistake {
        let remedy = match error.kind() {
            ErrorKind::AddrInUse if self.0.keys().any(|held| overlap(held, address)) => {
                "this host has the port under another address, and changing that needs a restart"
            }
            ErrorKind::AddrInUse => "stop what is using the port, or choose another",
            _ => "use an address of this machine, such as 0.0.0.0 or 127.0.0.1, and a port above 1023",
        };
        Mistake { line: *line, message: format!("cannot listen on {address}: {error}; {remedy}") }
    }
}

/// A connection that is kept alive must not go on reaching endpoints that are gone.
fn retire(listener: Listener) {
    listener.router.store(Arc::new(Router::new(&[])));
}

pub fn describe(route: &Route, address: impl std::fmt::Display) -> String {
    let Endpoint { protocol, path, name, .. } = &route.endpoint;
    let path = if path.is_empty() { "/" } else { path };
    format!("{protocol} at http://{address}{path} ({name}) -> workflow `{}`", route.workflow.id)
}

/// Finds endpoints that cannot be served side by side.
pub fn check_clashes<'a>(endpoints: impl Iterator<Item = &'a Endpoint>) -> Result<(), Mistake> {
    let (mut paths, mut addresses) = (BTreeMap::new(), BTreeMap::new());
    for endpoint @ Endpoint { address, path, line, .. } in endpoints {
        let mistake = |message| Err(Mistake { line: *line, message });
        if let Some(other) = paths.insert((address.as_str(), path.as_str()), endpoint) {
            return mistake(format!("line {} already serves this address and path; change one of them", other.line));
        }
        if addresses.contains_key(address.as_str()) {
            continue;
        }
        if let Some((other, at)) = addresses.iter().find(|(other, _): &(&&str, _)| overlap(other, address)) {
            return mistake(format!(
                "{address} cannot be served beside {other} (line {at}), which takes the same port; \
                 write the same host in both, or give one another port"
            ));
        }
        addresses.insert(address.as_str(), line);
    }
    paths.values().try_for_each(|endpoint| check_hides_nothing(endpoint, &paths))
}

/// The longest path takes a request, so `/agent` would take CopilotKit's calls from the endpoint at `/`.
fn check_hides_nothing(endpoint: &Endpoint, all: &BTreeMap<(&str, &str), &Endpoint>) -> Result<(), Mistake> {
    let Endpoint { address, path, line, .. } = endpoint;
    for (slash, _) in path.match_indices('/') {
        let (above, segment) = (&path[..slash], path[slash + 1..].split('/').next().unwrap_or_default());
        if let Some(other) = all.get(&(address, above)).filter(|it| own_segments(it.protocol).contains(&segment)) {
            let message =
                format!("the endpoint of line {} serves {above}/{segment} itself; use another path", other.line);
            return Err(Mistake { line: *line, message });
        }
    }
    Ok(())
}

/// Whether binding one of these addresses keeps the other from being bound.
fn overlap(one: &str, other: &str) -> bool {
    let (Some((one, port)), Some((other, other_port))) = (one.rsplit_once(':'), other.rsplit_once(':')) else {
        return false;
    };
    let covers = |wide: &str, narrow: &str| match wide {
        "[::]" => true,
        "0.0.0.0" => !narrow.starts_with('['),
        _ => wide == "localhost" && narrow == "127.0.0.1",
    };
    port == other_port && port != "0" && (covers(one, other) || covers(other, one))
}
