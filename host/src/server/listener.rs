//! One listening socket and its connections.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::task::AbortOnDropHandle;

use super::Router;

/// Room for a burst of reconnects. The kernel lowers it to `somaxconn`.
const BACKLOG: u32 = 8192;
/// Also how long a connection may sit idle between requests.
const HEADER_TIME: Duration = Duration::from_secs(60);
/// Bounds a request's head, such as an A2UI `message`, and what is queued for a stalled reader.
const MAX_BUFFER_BYTES: usize = 128 << 10;

/// Dropping it stops accepting. Connections that are open go on.
pub struct Listener {
    pub address: SocketAddr,
    /// Swapped when the configuration changes.
    pub router: Arc<ArcSwap<Router>>,
    _accepting: AbortOnDropHandle<()>,
}

impl Listener {
    pub async fn bind(address: &str, router: Router) -> io::Result<Listener> {
        let candidates = tokio::net::lookup_host(address).await?;
        // `localhost` has two addresses, and clients that know only one know this one.
        let address = candidates.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let socket = socket.listen(BACKLOG)?;
        let (address, router) = (socket.local_addr()?, Arc::new(ArcSwap::from_pointee(router)));
        let accepting = AbortOnDropHandle::new(tokio::spawn(accept(socket, router.clone())));
        Ok(Listener { address, router, _accepting: accepting })
    }
}

async fn accept(socket: TcpListener, router: Arc<ArcSwap<Router>>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(MAX_BUFFER_BYTES);
    loop {
        let stream = match socket.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!("Could not accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        _ = stream.set_nodelay(true);
        let router = router.clone();
        // Boxed, so that a connection holds a request's state only until its response begins.
        let service = service_fn(move |request| router.load().handle(request).map(Ok::<_, Infallible>).boxed());
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
    }
}
