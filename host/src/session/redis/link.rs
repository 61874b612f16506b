//! The connection to Redis, which mends itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::anyhow;
use arc_swap::ArcSwap;
use helix_exchange::Failure;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::io::tcp::TcpSettings;
use redis::{Client, Cmd, ConnectionInfo, FromRedisValue, RedisError, RedisResult, ScriptInvocation};

use crate::session::store::{failed, unavailable};

/// Redis answers in a millisecond, or in a second when its disk is slow. After this it counts as gone.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Carries all of a host's commands without one waiting for the answer to another.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    client: Client,
    connection: ArcSwap<ConnectionManager>,
    /// So that an outage is logged once, not once per run.
    failing: AtomicBool,
}

impl Link {
    pub async fn connect(info: ConnectionInfo) -> anyhow::Result<Link> {
        let address = info.addr().to_string();
        let connect = async {
            let client = Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true)))?;
            let mut connection = manager(&client)?;
            redis::cmd("PING").exec_async(&mut connection).await?;
            RedisResult::Ok(Shared { client, connection: ArcSwap::from_pointee(connection), failing: false.into() })
        };
        let shared =
            connect.await.map_err(|error| anyhow!("cannot use the Redis at {address} (`sessions.store`): {error}"))?;
        Ok(Link(Arc::new(shared)))
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, Failure> {
        let used = self.0.connection.load_full();
        self.settle(&used, command.query_async(&mut (*used).clone()).await)
    }

    pub async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T, Failure> {
        let used = self.0.connection.load_full();
        self.settle(&used, script.invoke_async(&mut (*used).clone()).await)
    }

    /// One step of a search of all keys, and the cursor of the next.
    pub async fn scan(&self, pattern: &str, cursor: Option<&str>) -> Result<(Vec<String>, Option<String>), Failure> {
        const STEP_KEYS: usize = 1000;
        let mut scan = redis::cmd("SCAN");
        scan.arg(cursor.unwrap_or("0")).arg("MATCH").arg(pattern).arg("COUNT").arg(STEP_KEYS);
        let (next, keys): (String, _) = self.query(&scan).await?;
        Ok((keys, (next != "0").then_some(next)))
    }

    fn settle<T>(&self, used: &Arc<ConnectionManager>, result: RedisResult<T>) -> Result<T, Failure> {
        let error = match result {
            Ok(value) => {
                if self.0.failing.swap(false, Ordering::Relaxed) {
                    tracing::info!("the session store answers again");
                }
                return Ok(value);
            }
            Err(error) if !needs_new_connection(&error) => return Err(failed(error)),
            Err(error) => error,
        };
        if let Ok(fresh) = manager(&self.0.client) {
            self.0.connection.compare_and_swap(used, Arc::new(fresh));
        }
        Err(if self.0.failing.swap(true, Ordering::Relaxed) { unavailable() } else { failed(error) })
    }
}

/// The manager by itself would keep a connection that has gone silent, or that leads to a replica after a failover.
fn needs_new_connection(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error() || matches!(error.code(), Some("READONLY" | "LOADING"))
}

/// Connects when first used, and tries once: a run should hear of an outage at once.
fn manager(client: &Client) -> RedisResult<ConnectionManager> {
    let config = ConnectionManagerConfig::new()
        .set_number_of_retries(0)
        .set_connection_timeout(Some(TIMEOUT))
        .set_response_timeout(Some(TIMEOUT));
    client.get_connection_manager_lazy(config)
}
