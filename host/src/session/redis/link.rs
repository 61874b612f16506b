//! The connection to Redis, which mends itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::anyhow;
use arc_swap::ArcSwap;
use helix_exchange::Failure;
use redis::{Cmd, ConnectionInfo, FromRedisValue, RedisError, RedisResult, ScriptInvocation};

use super::connection::{Connection, Server};
use crate::session::store::{bad_cursor, failed, unavailable};

/// About a millisecond of Redis's time.
const SCAN_KEYS: usize = 1000;

/// Carries all of a host's commands without one waiting for the answer to another.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    server: Server,
    connection: ArcSwap<Connection>,
    /// So that an outage is logged once, not once per run.
    failing: AtomicBool,
}

impl Link {
    pub async fn connect(info: ConnectionInfo) -> anyhow::Result<Link> {
        let address = info.addr().to_string();
        let link = Server::find(info).await.and_then(Link::to);
        link.map_err(|error| anyhow!("cannot use the Redis at {address} (`sessions.store`): {error}"))
    }

    /// A second connection to the same Redis.
    pub fn another(&self) -> RedisResult<Link> {
        Link::to(self.0.server.clone())
    }

    fn to(server: Server) -> RedisResult<Link> {
        let connection = ArcSwap::from_pointee(server.connect()?);
        Ok(Link(Arc::new(Shared { server, connection, failing: false.into() })))
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, Failure> {
        self.send(|mut connection| async move { command.query_async(&mut connection).await }).await
    }

    pub async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T, Failure> {
        self.send(|mut connection| async move { script.invoke_async(&mut connection).await }).await
    }

    /// One step of a search of all keys on all servers, and the cursor of the next.
    pub async fn scan(&self, pattern: &str, cursor: Option<&str>) -> Result<(Vec<String>, Option<String>), Failure> {
        let (server, cursor) = cursor.unwrap_or("0:0").split_once(':').ok_or_else(bad_cursor)?;
        let server: usize = server.parse().map_err(|_| bad_cursor())?;
        let mut scan = redis::cmd("SCAN");
        let scan = &*scan.arg((cursor, "MATCH", pattern, "COUNT", SCAN_KEYS));
        let found = self.send(|mut connection| async move { connection.ask_server(server, scan).await }).await?;
        let Some(found) = found else { return Ok((Vec::new(), None)) };
        let (cursor, keys): (u64, _) = redis::from_redis_value(found).map_err(failed)?;
        Ok((keys, Some(format!("{}:{cursor}", server + usize::from(cursor == 0)))))
    }

    async fn send<T, F: Future<Output = RedisResult<T>>>(&self, send: impl Fn(Connection) -> F) -> Result<T, Failure> {
        let attempt = || async {
            let used = self.0.connection.load_full();
            send(Connection::clone(&used)).await.inspect_err(|error| self.replace(&used, error))
        };
        let result = match attempt().await {
            // Nothing was sent, and the refusal may be old news from an attempt made during an outage.
            Err(error) if error.is_connection_refusal() => attempt().await,
            result => result,
        };
        match result {
            Ok(value) => {
                if self.0.failing.swap(false, Ordering::Relaxed) {
                    tracing::info!("the session store answers again");
                }
                Ok(value)
            }
            Err(error) if is_outage(&error) && self.0.failing.swap(true, Ordering::Relaxed) => Err(unavailable()),
            Err(error) => Err(failed(error)),
        }
    }

    /// Left alone, a connection that has gone silent, or that leads to a replica after a failover,
    /// would be kept. A cluster's client finds its way by itself.
    fn replace(&self, used: &Arc<Connection>, error: &RedisError) {
        if matches!(**used, Connection::One(_))
            && is_outage(error)
            && let Ok(fresh) = self.0.server.connect()
        {
            self.0.connection.compare_and_swap(used, Arc::new(fresh));
        }
    }
}

fn is_outage(error: &RedisError) -> bool {
    error.is_io_error()
        || error.is_unrecoverable_error()
        || matches!(error.code(), Some("READONLY" | "LOADING" | "CLUSTERDOWN"))
}
