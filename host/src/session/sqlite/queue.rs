//! Runs jobs on one connection, all that are waiting in one transaction.

use helix_exchange::Failure;
use rusqlite::{Connection, Params, Result, Row};
use tokio::sync::{mpsc, oneshot, watch};

use crate::session::store::{failed, unavailable};

/// The cost of a transaction is spread thin long before this, and the first job waits for the last.
const MAX_BATCH: usize = 256;

/// Gives a job's result to its caller. Dropping it fails the caller.
type Answer = Box<dyn FnOnce() + Send>;

struct Job {
    writes: bool,
    work: Box<dyn Work<Answer>>,
}

/// A job that fails undoes and fails its whole batch, which is right for a full or broken disk.
/// So a job refuses a request with a value, before it has written anything.
#[derive(Clone)]
pub struct Queue {
    jobs: mpsc::Sender<Job>,
    outcomes: watch::Receiver<bool>,
}

impl Queue {
    pub fn new(connection: Connection) -> Self {
        let (jobs, waiting) = mpsc::channel(4 * MAX_BATCH);
        let (outcome, outcomes) = watch::channel(true);
        tokio::spawn(serve(Box::new(connection), waiting, outcome));
        Queue { jobs, outcomes }
    }

    pub async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T, Failure> {
        self.run(false, work).await
    }

    pub async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T, Failure> {
        self.run(true, work).await
    }

    /// Whether the last batch with a write in it succeeded.
    pub fn write_outcomes(&self) -> watch::Receiver<bool> {
        self.outcomes.clone()
    }

    async fn run<T: Send + 'static>(&self, writes: bool, work: impl Work<T>) -> Result<T, Failure> {
        let (answer, answered) = oneshot::channel();
        let work = Box::new(move |connection: &Connection| {
            work(connection).map(|value| Box::new(move || drop(answer.send(value))) as Answer)
        });
        self.jobs.send(Job { writes, work }).await.map_err(failed)?;
        answered.await.map_err(|_| unavailable())
    }
}

pub trait Work<T>: FnOnce(&Connection) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Connection) -> Result<T> + Send + 'static> Work<T> for F {}

/// Batches are gathered and answered here, among the callers, so that threads wake once per batch, not per job.
async fn serve(mut connection: Box<Connection>, mut waiting: mpsc::Receiver<Job>, outcome: watch::Sender<bool>) {
    while let Some(first) = waiting.recv().await {
        // Lets every task that is ready add its job first. An idle host comes straight back.
        tokio::task::yield_now().await;
        let rest = std::iter::from_fn(|| waiting.try_recv().ok());
        let batch: Vec<Job> = std::iter::once(first).chain(rest).take(MAX_BATCH).collect();
        let writes = batch.iter().any(|job| job.writes);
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
            outcome.send_replace(answers.is_ok());
        }
        answers.map_err(failed).into_iter().flatten().for_each(|answer| answer());
    }
}

fn transact(connection: &Connection, batch: Vec<Job>, writes: bool) -> Result<Vec<Answer>> {
    connection.run(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])?;
    let answers = batch.into_iter().map(|job| (job.work)(connection)).collect::<Result<_>>()?;
    connection.run("COMMIT", [])?;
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
