//! Runs jobs on one connection, all that are waiting in one transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helix_exchange::Failure;
use rusqlite::{Connection, Params, Result, Row};
use tokio::sync::{mpsc, oneshot};

use crate::session::store::{failed, unavailable};

/// The cost of a transaction is spread thin long before this, and the first job waits for the last.
const MAX_BATCH: usize = 256;

/// Gives a job's result to its caller. Dropping it fails the caller.
type Answer = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    /// A write after which nothing that has been deleted is left in the write-ahead log.
    Scrub,
}

struct Job {
    access: Access,
    work: Box<dyn Work<Answer>>,
}

/// A job that fails undoes and fails its whole batch, which is right for a full or broken disk.
/// So a job refuses a request with a value, before it has written anything.
#[derive(Clone)]
pub struct Queue {
    jobs: mpsc::Sender<Job>,
    write_failed: Arc<AtomicBool>,
}

impl Queue {
    pub fn new(connection: Connection) -> Self {
        let (jobs, waiting) = mpsc::channel(4 * MAX_BATCH);
        let write_failed = Arc::<AtomicBool>::default();
        tokio::spawn(serve(Box::new(connection), waiting, write_failed.clone()));
        Queue { jobs, write_failed }
    }

    pub async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T, Failure> {
        self.run(Access::Read, work).await
    }

    pub async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T, Failure> {
        self.run(Access::Write, work).await
    }

    pub async fn scrub(&self) -> Result<(), Failure> {
        self.run(Access::Scrub, |_: &Connection| Ok(())).await
    }

    pub fn last_write_failed(&self) -> bool {
        self.write_failed.load(Ordering::Relaxed)
    }

    async fn run<T: Send + 'static>(&self, access: Access, work: impl Work<T>) -> Result<T, Failure> {
        let (answer, answered) = oneshot::channel();
        let work = Box::new(move |connection: &Connection| {
            work(connection).map(|value| Box::new(move || drop(answer.send(value))) as Answer)
        });
        self.jobs.send(Job { access, work }).await.map_err(failed)?;
        answered.await.map_err(|_| unavailable())
    }
}

pub trait Work<T>: FnOnce(&Connection) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Connection) -> Result<T> + Send + 'static> Work<T> for F {}

/// Batches are gathered and answered here, among the callers, so that threads wake once per batch, not per job.
async fn serve(mut connection: Box<Connection>, mut waiting: mpsc::Receiver<Job>, write_failed: Arc<AtomicBool>) {
    while let Some(first) = waiting.recv().await {
        // Lets every task that is ready add its job first. An idle host comes straight back.
        tokio::task::yield_now().await;
        let rest = std::iter::from_fn(|| waiting.try_recv().ok());
        let batch: Vec<Job> = std::iter::once(first).chain(rest).take(MAX_BATCH).collect();
        let writes = batch.iter().any(|job| job.access != Access::Read);
        let ran = tokio::task::spawn_blocking(move || {
            let answers = transact(&connection, batch, writes);
            if !connection.is_autocommit() {
                _ = connection.execute_batch("ROLLBACK");
            }
            (connection, answers)
        });
        let Ok((returned, answers)) = ran.await else { return };
        connection = returned;
        if writes {
            write_failed.store(answers.is_err(), Ordering::Relaxed);
        }
        answers.map_err(failed).into_iter().flatten().for_each(|answer| answer());
    }
}

fn transact(connection: &Connection, batch: Vec<Job>, writes: bool) -> Result<Vec<Answer>> {
    let scrubs = batch.iter().any(|job| job.access == Access::Scrub);
    connection.run(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])?;
    let answers = batch.into_iter().map(|job| (job.work)(connection)).collect::<Result<_>>()?;
    connection.run("COMMIT", [])?;
    if scrubs && connection.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)) != Ok(Some(0)) {
        tracing::warn!("erased sessions stay in SQLite's log for now, because another program is reading it");
    }
    Ok(answers)
}

/// Statements that are compiled once.
pub trait Cached {
    /// Gives the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;

    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row<'_>) -> Result<T>) -> Result<Option<T>>;

    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<C>;
}

impl Cached for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row<'_>) -> Result<T>) -> Result<Option<T>> {
        self.prepare_cached(sql)?.query(params)?.next()?.map(read).transpose()
    }

    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<C> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}
