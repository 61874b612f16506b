//! A client's socket and a response's body, each telling the connection's record how things stand.

use std::io::{self};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::connections::{Connection, Phase, Registration};

pub struct Socket {
    stream: TcpStream,
    registration: Registration,
    is_stalled: bool,
    is_closing: bool,
}

impl Socket {
    pub fn new(stream: TcpStream, registration: Registration) -> Socket {
        Socket { stream, registration, is_stalled: false, is_closing: false }
    }

    fn note_write<T>(&mut self, context: &Context<'_>, write: Poll<T>) -> Poll<T> {
        if write.is_pending() != self.is_stalled {
            self.is_stalled = write.is_pending();
            self.registration.0.note_stalled(self.is_stalled);
            if !self.is_stalled {
                // For the body, which waits meanwhile.
                context.waker().wake_by_ref();
            }
        }
        write
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_read(context, into))?;
        self.registration.0.note_bytes_read();
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.note_write(context, write)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Reads on until the client closes too. Closing with an upload unread would reset the
    /// connection, and a browser would report a network error in place of the 413 or 401.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.is_closing {
            ready!(Pin::new(&mut self.stream).poll_shutdown(context))?;
            self.is_closing = true;
            self.registration.0.enter(Phase::Closing);
        }
        let mut discarded = [std::mem::MaybeUninit::uninit(); 16 << 10];
        loop {
            let mut into = ReadBuf::uninit(&mut discarded);
            ready!(Pin::new(&mut self.stream).poll_read(context, &mut into))?;
            if into.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
        }
    }
}

/// Its connection is idle once it is dropped.
pub struct ResponseBody {
    pub body: Body,
    pub connection: Arc<Connection>,
}

impl Drop for ResponseBody {
    fn drop(&mut self) {
        self.connection.enter(Phase::Idle);
    }
}

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        // Hyper would otherwise fill its whole buffer for a client that takes nothing.
        if self.connection.is_stalled() {
            return Poll::Pending;
        }
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
