//! A connection to one Redis or to a cluster of them.

use std::time::Duration;

use redis::aio::{ConnectionLike, ConnectionManager, ConnectionManagerConfig};
use redis::cluster::{ClusterClient, ClusterConfig};
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr};
use redis::io::tcp::TcpSettings;
use redis::{Client, Cmd, ConnectionInfo, Pipeline, RedisFuture, RedisResult, Value};

/// Redis answers in a millisecond, or in a second when its disk is slow. After this it counts as gone.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Follows a slot that has moved, without sitting out an outage.
const CLUSTER_RETRIES: u32 = 3;
const CLUSTER_RETRY_MILLIS: u64 = 50;

#[derive(Clone)]
pub enum Server {
    One(Box<Client>),
    Cluster(Box<ClusterClient>),
}

impl Server {
    /// Asks the server whether it is part of a cluster.
    pub async fn find(info: ConnectionInfo) -> RedisResult<Server> {
        let tcp = TcpSettings::default().set_nodelay(true);
        let one = Server::One(Box::new(Client::open(info.clone().set_tcp_settings(tcp.clone()))?));
        let about: String = redis::cmd("INFO").arg("cluster").query_async(&mut one.connect()?).await?;
        if !about.contains("cluster_enabled:1") {
            return Ok(one);
        }
        let cluster = ClusterClient::builder([info]).tcp_settings(tcp).retries(CLUSTER_RETRIES);
        let cluster = cluster.min_retry_wait(CLUSTER_RETRY_MILLIS).max_retry_wait(2 * CLUSTER_RETRY_MILLIS);
        Ok(Server::Cluster(Box::new(cluster.connection_timeout(TIMEOUT).response_timeout(TIMEOUT).build()?)))
    }

    /// Connects in the background, and tries once: a run should hear of an outage at once.
    pub fn connect(&self) -> RedisResult<Connection> {
        match self {
            Server::One(client) => {
                let config = ConnectionManagerConfig::new()
                    .set_number_of_retries(0)
                    .set_connection_timeout(Some(TIMEOUT))
                    .set_response_timeout(Some(TIMEOUT));
                client.get_connection_manager_lazy(config).map(Connection::One)
            }
            Server::Cluster(client) => {
                Ok(Connection::Cluster(client.get_pending_async_connection_with_config(ClusterConfig::new())))
            }
        }
    }
}

#[derive(Clone)]
pub enum Connection {
    One(ConnectionManager),
    Cluster(ClusterConnection),
}

impl Connection {
    /// Sends a command that names no key to the `index`th server. None past the last.
    pub async fn ask_server(&mut self, index: usize, command: &Cmd) -> RedisResult<Option<Value>> {
        let Connection::Cluster(cluster) = self else {
            return if index == 0 { command.query_async(self).await.map(Some) } else { Ok(None) };
        };
        // Each range of slots is its first and last slot, then its primary, then any replicas.
        let ranges: Vec<Vec<Value>> = redis::cmd("CLUSTER").arg("SLOTS").query_async(cluster).await?;
        let mut first_slots = Vec::new();
        for range in &ranges {
            if let [first, _, Value::Array(primary), ..] = range.as_slice() {
                first_slots.push((redis::from_redis_value_ref::<u16>(first)?, primary.get(..2)));
            }
        }
        first_slots.sort_by_key(|(slot, _)| *slot);
        let mut seen = Vec::new();
        first_slots.retain(|(_, address)| (!seen.contains(address)).then(|| seen.push(*address)).is_some());
        let Some((slot, _)) = first_slots.get(index) else { return Ok(None) };
        let route = SingleNodeRoutingInfo::SpecificNode(Route::new(*slot, SlotAddr::Master));
        cluster.route_command(command.clone(), RoutingInfo::SingleNode(route)).await?.extract_error().map(Some)
    }

    fn inner(&mut self) -> &mut dyn ConnectionLike {
        match self {
            Connection::One(connection) => connection,
            Connection::Cluster(connection) => connection,
        }
    }
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        self.inner().req_packed_command(command)
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        all: &'a Pipeline,
        skip: usize,
        take: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        self.inner().req_packed_commands(all, skip, take)
    }

    fn get_db(&self) -> i64 {
        match self {
            Connection::One(connection) => connection.get_db(),
            Connection::Cluster(connection) => connection.get_db(),
        }
    }
}
