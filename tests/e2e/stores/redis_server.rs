//! A real `redis-server` with a password and an append-only file.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use redis::FromRedisValue;
use tempfile::TempDir;

use crate::support::{eventually, free_port};

pub const PASSWORD: &str = "correct-horse";

pub struct RedisServer {
    pub port: u16,
    folder: TempDir,
    settings: Vec<String>,
    process: Option<Child>,
}

impl RedisServer {
    pub async fn start() -> Self {
        RedisServer::with(&[]).await
    }

    pub async fn with(settings: &[&str]) -> Self {
        let settings = settings.iter().map(|setting| setting.to_string()).collect();
        let mut server = RedisServer { port: free_port(), folder: TempDir::new().unwrap(), settings, process: None };
        server.restart().await;
        server
    }

    /// Three servers that share the slots.
    pub async fn cluster() -> Vec<Self> {
        let mut servers = Vec::<Self>::new();
        for (first, last) in [("0", "5000"), ("5001", "11000"), ("11001", "16383")] {
            let bus = free_port().to_string();
            let server = RedisServer::with(&["--cluster-enabled", "yes", "--cluster-port", &bus]).await;
            server.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
            for other in &servers {
                other.query::<()>(&["CLUSTER", "MEET", "127.0.0.1", &server.port.to_string(), &bus]);
            }
            servers.push(server);
        }
        let is_ready = |server: &Self| server.query::<String>(&["CLUSTER", "INFO"]).contains("cluster_state:ok");
        eventually("the cluster to form", async || servers.iter().all(is_ready)).await;
        servers
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub async fn restart(&mut self) {
        self.kill();
        let process = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &self.port.to_string(), "--requirepass", PASSWORD])
            .args(["--appendonly", "yes", "--save", ""])
            .args(&self.settings)
            .current_dir(self.folder())
            .stdout(Stdio::null())
            .spawn();
        self.process = Some(process.expect("redis-server is on PATH"));
        eventually("redis-server to start", async || self.try_query::<()>(&["DBSIZE"]).is_ok()).await;
    }

    pub fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        self.try_query(words).unwrap()
    }

    fn try_query<T: FromRedisValue>(&self, words: &[&str]) -> redis::RedisResult<T> {
        redis::cmd(words[0]).arg(&words[1..]).query(&mut redis::Client::open(self.url())?.get_connection()?)
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}
