//! One listening socket and its connections.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use axum::response::Response;
use futures::FutureExt;
use helix_exchange::{Code, Failure};
use http::{HeaderValue, Request, header};
use http_body::Body as _;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use super::connections::{self, Phase, Registration};
use super::socket::{ResponseBody, Socket};
use super::{Router, cors};
use crate::protocol;

/// Room for a burst of reconnects. The kernel lowers it to `somaxconn`.
const BACKLOG: u32 = 8192;
/// Bounds a request's head, such as an A2UI `message`.
const MAX_BUFFER_BYTES: usize = 128 << 10;
/// What the kernel may hold unsent. It would otherwise take megabytes for a client that reads nothing.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 32 << 10;
/// An unread body up to this has arrived with its head, so its connection can be used again.
const ARRIVES_AT_ONCE: u64 = 1 << 10;

/// Dropping it stops accepting. Connections that are open go on.
pub struct Listener {
    pub address: SocketAddr,
    /// Swapped when the configuration changes.
    pub router: Arc<ArcSwap<Router>>,
    _accepting: AbortOnDropHandle<()>,
}

impl Listener {
    pub async fn bind(address: &str, router: Router) -> io::Result<Self> {
        let candidates = tokio::net::lookup_host(address).await?;
        // `localhost` has two addresses, and clients that know only one know this one.
        let address = candidates.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        // Accepted sockets inherit these two.
        socket.set_nodelay(true)?;
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&socket).set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
        socket.bind(address)?;
        let socket = socket.listen(BACKLOG)?;
        let (address, router) = (socket.local_addr()?, Arc::new(ArcSwap::from_pointee(router)));
        let accepting = AbortOnDropHandle::new(tokio::spawn(accept(socket, router.clone())));
        Ok(Listener { address, router, _accepting: accepting })
    }
}

async fn accept(socket: TcpListener, router: Arc<ArcSwap<Router>>) {
    loop {
        match socket.accept().await {
            Ok((stream, peer)) => serve(stream, peer.ip(), router.clone(), wait_for_room().await),
            Err(error) => {
                tracing::warn!("Could not accept a connection: {error}");
                connections::make_room();
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Idle connections give way to new ones. False if every connection is in use.
async fn wait_for_room() -> bool {
    while connections::is_full() {
        if !connections::make_room() {
            return false;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    true
}

/// A connection for which there is no room is told so and closed. The next waits until it has gone.
fn serve(stream: TcpStream, peer: IpAddr, router: Arc<ArcSwap<Router>>, has_room: bool) {
    let registration = Registration::new(router.load().timeouts());
    let (connection, watched) = (registration.0.clone(), registration.0.clone());
    let service = service_fn(move |request: Request<Incoming>| {
        let (router, connection) = (router.load_full(), connection.clone());
        connection.enter(Phase::Serving);
        let may_be_unread = request.body().size_hint().upper().is_none_or(|bytes| bytes > ARRIVES_AT_ONCE);
        let respond = async move {
            let mut response = if has_room { router.handle(request, peer).await } else { no_room() };
            if !has_room || (may_be_unread && response.status().as_u16() >= 400) {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response.map(|body| ResponseBody::new(body, connection)))
        };
        // Boxed, so that a connection holds a request's state only until its response begins.
        respond.boxed()
    });
    let mut http = http1::Builder::new();
    // A token's frame is so small that joining its pieces costs less than a vectored write.
    http.header_read_timeout(None).max_buf_size(MAX_BUFFER_BYTES).writev(false);
    let task = tokio::spawn(http.serve_connection(TokioIo::new(Socket::new(stream, registration)), service));
    watched.served_by(task.abort_handle());
}

fn no_room() -> Response {
    let failure = Failure::new(Code::Overloaded, "The host is at its limit of connections. Try again shortly.");
    cors::for_anyone(protocol::refusal(&failure))
}
