//! A guest's log lines, stdout and stderr, on their way to the host's log.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::bindings::log::Level;

/// Room for a long traceback in one line, and for a few hundred ordinary lines in one run.
const MAX_LINE_BYTES: usize = 4096;
const MAX_LINES: usize = 200;

pub struct GuestLog {
    pipeline: String,
    run_id: String,
    lines: Mutex<usize>,
}

impl GuestLog {
    pub fn new(pipeline: &str, run_id: &str) -> Arc<Self> {
        Arc::new(GuestLog { pipeline: pipeline.into(), run_id: run_id.into(), lines: Mutex::new(0) })
    }

    pub fn write(&self, level: Level, line: &str) {
        let count = {
            let mut lines = self.lines.lock();
            *lines += 1;
            *lines
        };
        let (pipeline, run) = (&self.pipeline, &self.run_id);
        if count > MAX_LINES {
            if count == MAX_LINES + 1 {
                tracing::warn!(%pipeline, %run, "The guest logged {MAX_LINES} lines; the rest are dropped");
            }
            return;
        }
        let line = helix_exchange::OneLine(&line[..line.floor_char_boundary(MAX_LINE_BYTES)]);
        match level {
            Level::Debug => tracing::debug!(target: "guest", %pipeline, %run, "{line}"),
            Level::Info => tracing::info!(target: "guest", %pipeline, %run, "{line}"),
            Level::Warn => tracing::warn!(target: "guest", %pipeline, %run, "{line}"),
            Level::Error => tracing::error!(target: "guest", %pipeline, %run, "{line}"),
        }
    }
}

/// Stdout or stderr. It takes all that it is given, so that a chatty guest never blocks or traps.
#[derive(Clone)]
pub struct LogStream(Arc<Mutex<Lines>>);

struct Lines {
    log: Arc<GuestLog>,
    level: Level,
    open: Vec<u8>,
}

impl LogStream {
    pub fn new(log: Arc<GuestLog>, level: Level) -> Self {
        LogStream(Arc::new(Mutex::new(Lines { log, level, open: Vec::new() })))
    }

    fn append(&self, bytes: &[u8]) {
        let mut lines = self.0.lock();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_LINE_BYTES - lines.open.len();
            lines.open.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                lines.close();
            }
        }
    }
}

impl Lines {
    fn close(&mut self) {
        let line = self.open.trim_ascii_end();
        if !line.is_empty() {
            self.log.write(self.level, &String::from_utf8_lossy(line));
        }
        self.open.clear();
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.close();
    }
}

impl IsTerminal for LogStream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for LogStream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for LogStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_LINE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for LogStream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for LogStream {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<std::io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
