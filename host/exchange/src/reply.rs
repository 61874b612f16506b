//! The output of a model, route or tool that runs as a task of its own.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::pipe::{Reader, WINDOW, pipe};
use crate::{Chunk, Failure, Sink, Turn};

/// A guest may read its calls in any order, and one that waited unread could be holding the last worker
/// of a queue that another needs. This is room for a long answer.
const UNREAD_WINDOW: usize = 1 << 20;

type Task = Arc<AbortOnDropHandle<()>>;

/// Dropping it cancels the call, unless a [`PendingTurn`] still wants the result.
pub struct Reply {
    chunks: Reader<Chunk>,
    window_once_read: usize,
    _task: Task,
}

impl Reply {
    /// Starts `produce`, which waits whenever the reply's reader is behind.
    pub fn spawn(
        produce: impl for<'a> FnOnce(&'a mut dyn Sink) -> BoxFuture<'a, Result<(), Failure>> + Send + 'static,
    ) -> Reply {
        Reply::with_windows(UNREAD_WINDOW, WINDOW, produce)
    }

    /// Starts a model call. Until the reply is relayed nothing holds the call back, since a guest
    /// may wait for the turn without reading; the run's `model_output` budget bounds the queue.
    pub fn spawn_turn(
        produce: impl for<'a> FnOnce(&'a mut dyn Sink) -> BoxFuture<'a, Result<Turn, Failure>> + Send + 'static,
    ) -> (Reply, PendingTurn) {
        let (resolve, turn) = oneshot::channel();
        let reply = Reply::with_windows(usize::MAX, usize::MAX, |out| {
            Box::pin(async move {
                let turn = produce(out).await;
                let end = turn.as_ref().map(|_| ()).map_err(Failure::clone);
                _ = resolve.send(turn);
                end
            })
        });
        let task = reply._task.clone();
        (reply, PendingTurn { turn, _task: task })
    }

    pub fn failed(failure: Failure) -> Reply {
        Reply::spawn(|_| Box::pin(async { Err(failure) }))
    }

    pub fn failed_turn(failure: Failure) -> (Reply, PendingTurn) {
        Reply::spawn_turn(|_| Box::pin(async { Err(failure) }))
    }

    fn with_windows(
        window: usize,
        window_once_read: usize,
        produce: impl for<'a> FnOnce(&'a mut dyn Sink) -> BoxFuture<'a, Result<(), Failure>> + Send + 'static,
    ) -> Reply {
        let (mut writer, chunks) = pipe(window);
        let task = async move {
            let end = produce(&mut writer).await;
            writer.close(end);
        };
        Reply {
            chunks,
            window_once_read,
            _task: Arc::new(AbortOnDropHandle::new(tokio::spawn(task.in_current_span()))),
        }
    }

    /// The next batch; after the last one None, or the call's failure.
    pub async fn read(&self) -> Result<Option<Vec<Chunk>>, Failure> {
        self.chunks.set_window(self.window_once_read);
        self.chunks.read().await
    }

    /// Copies the rest of the reply into `out`, at the pace of its reader.
    pub async fn relay(&self, out: &mut dyn Sink) -> Result<(), Failure> {
        self.chunks.set_window(WINDOW);
        while let Some(batch) = self.chunks.read().await? {
            batch.into_iter().try_for_each(|chunk| out.push(chunk))?;
            out.flush().await;
            self.chunks.set_shortcut(out.shortcut());
        }
        Ok(())
    }
}

/// Resolves when the model has finished.
pub struct PendingTurn {
    turn: oneshot::Receiver<Result<Turn, Failure>>,
    _task: Task,
}

impl Future for PendingTurn {
    type Output = Result<Turn, Failure>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.turn).poll(context).map(|turn| turn.unwrap_or_else(|_| Err(Failure::internal())))
    }
}
