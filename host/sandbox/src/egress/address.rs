//! Which addresses a granted name may lead to, and the pooled clients that keep to that.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

pub use reqwest::dns::Resolve;
use reqwest::dns::{Addrs, Name, Resolving};
use tokio::sync::OnceCell;
use url::{Host, Url};
use wasmtime_wasi_http::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Clients {
    resolver: Arc<dyn Resolve>,
    /// Apart, so that a connection made for a private grant never serves a public one.
    public: Pools,
    private: Pools,
}

/// Only https needs the system's certificates, which are slow to load and which a container may lack.
#[derive(Default)]
struct Pools {
    plain: OnceCell<reqwest::Client>,
    secure: OnceCell<reqwest::Client>,
}

impl Default for Clients {
    fn default() -> Self {
        Clients::with_resolver(Arc::new(SystemResolver))
    }
}

impl Clients {
    pub fn with_resolver(resolver: Arc<dyn Resolve>) -> Self {
        Clients { resolver, public: Pools::default(), private: Pools::default() }
    }

    /// An operator who grants an address, or `localhost`, has said where it leads. Only other
    /// names can be pointed somewhere else by whoever runs their DNS.
    pub(super) async fn for_url(&self, url: &Url, private: bool) -> Result<&reqwest::Client, Error> {
        let private = private || !matches!(url.host(), Some(Host::Domain(name)) if name != "localhost");
        let (pools, is_secure) = (if private { &self.private } else { &self.public }, url.scheme() == "https");
        let build = || {
            let resolver = if private { self.resolver.clone() } else { Arc::new(PublicOnly(self.resolver.clone())) };
            // On another thread, so that the time is not counted against the guest that happens to be first.
            let built = tokio::task::spawn_blocking(move || client(resolver, is_secure));
            async { built.await.ok().flatten().ok_or(Error::ConfigurationError) }
        };
        let pool = if is_secure { &pools.secure } else { &pools.plain };
        pool.get_or_try_init(build).await
    }
}

fn client(resolver: Arc<dyn Resolve>, is_secure: bool) -> Option<reqwest::Client> {
    let builder = reqwest::Client::builder()
        .dns_resolver(resolver)
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT);
    let builder = if is_secure { builder } else { builder.tls_certs_only([]) };
    builder.build().inspect_err(|error| tracing::error!("No HTTP client for guests: {error:?}")).ok()
}

struct SystemResolver;

impl Resolve for SystemResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(tokio::net::lookup_host((name.as_str().to_owned(), 0)).await?) as Addrs) })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the name has no public address")]
struct NoPublicAddress;

/// The client dials only what this gives it, so a second answer from DNS changes nothing.
struct PublicOnly(Arc<dyn Resolve>);

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let all = self.0.resolve(name);
        Box::pin(async move {
            let public: Vec<SocketAddr> = all.await?.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                return Err(NoPublicAddress.into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

/// The `wasi:http` error for a request that got no response.
pub(super) fn explain(error: &reqwest::Error) -> Error {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    match error {
        _ if causes.any(|cause| cause.is::<NoPublicAddress>()) => Error::DestinationIpProhibited,
        _ if error.is_timeout() => Error::ConnectionTimeout,
        _ if error.is_connect() => Error::DestinationUnavailable,
        _ => Error::HttpProtocolError,
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let special = matches!(
        address.octets(),
        [0 | 224..=255, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [192, 88, 99, _] | [198, 18..=19, ..]
    );
    !(special || address.is_private() || address.is_loopback() || address.is_link_local() || address.is_documentation())
}

/// Only global unicast, less the ranges that carry an IPv4 address (Teredo, 6to4) or are examples.
/// Mapped and NAT64 addresses lie outside it.
fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..=0xfff, ..] => false,
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let verdict = |address: &str| is_public(address.parse().unwrap());
        let special = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.1 192.0.2.1 192.168.0.1 \
                       198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1 \
                       2002:a00:1:: fc00::1 fe80::1 ff02::1";
        special.split(' ').for_each(|address| assert!(!verdict(address), "{address}"));
        let global = "11.0.0.1 100.128.0.1 172.32.0.1 223.255.255.254 2001:200::1 2600::1";
        global.split(' ').for_each(|address| assert!(verdict(address), "{address}"));
    }
}
