//! A client's socket and a response's body, each telling the connection's record how things stand.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::connections::{Connection, Phase, Registration};

/// Hyper copies a frame into a buffer that it keeps for as long as the connection lives.
const MAX_FRAME_BYTES: usize = 64 << 10;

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
        if write.is_pending() != self.is_stalled {
            self.is_stalled = write.is_pending();
            self.registration.0.note_stalled(self.is_stalled);
        }
        write
    }

    /// Hyper calls this once it has written all that it holds.
    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let connection = &self.registration.0;
        if connection.is_backed_up() {
            // For the body, which is waiting.
            context.waker().wake_by_ref();
        }
        connection.note_flushed();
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
    body: Body,
    /// What is left of a long frame.
    rest: Bytes,
    connection: Arc<Connection>,
}

impl ResponseBody {
    pub fn new(body: Body, connection: Arc<Connection>) -> Self {
        ResponseBody { body, rest: Bytes::new(), connection }
    }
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
        if self.connection.is_backed_up() {
            return Poll::Pending;
        }
        if self.rest.is_empty() {
            let Some(frame) = ready!(Pin::new(&mut self.body).poll_frame(context)?) else { return Poll::Ready(None) };
            self.rest = frame.into_data().unwrap_or_default();
        }
        let length = self.rest.len().min(MAX_FRAME_BYTES);
        self.connection.note_buffered(length);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint() + SizeHint::with_exact(self.rest.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use http_body::Body as _;
    use http_body_util::BodyExt;

    use super::*;
    use crate::settings::HostLimits;

    #[test]
    fn a_large_body_goes_to_hyper_one_piece_for_each_flush() {
        let connection = Registration::new((&HostLimits::default()).into()).0.clone();
        let mut body = ResponseBody::new(vec![0; 3 * MAX_FRAME_BYTES].into(), connection.clone());
        for pieces_left in (0..3).rev() {
            let piece = body.frame().now_or_never().unwrap().unwrap().unwrap().into_data().unwrap();
            assert_eq!(piece.len(), MAX_FRAME_BYTES);
            assert_eq!(body.size_hint().exact(), Some(pieces_left * MAX_FRAME_BYTES as u64));
            assert_eq!(body.is_end_stream(), pieces_left == 0);
            assert!(body.frame().now_or_never().is_none());
            connection.note_flushed();
        }
    }
}
