//! Two hosts that share one Redis.

mod balancer;
mod limits;
mod runs;

use serde_json::Value;

use super::fixtures::Place;
use crate::support::*;

struct Pair {
    a: TestHost,
    b: TestHost,
    store: Place,
}

impl Pair {
    async fn start(setup: impl Fn() -> Setup) -> Pair {
        Pair::on(Place::redis().await, setup).await
    }

    async fn on(store: Place, setup: impl Fn() -> Setup) -> Pair {
        let sessions = format!("sessions: {{ store: '{}' }}", store.servers[0].url());
        Pair { a: setup().and(&sessions).start().await, b: setup().and(&sessions).start().await, store }
    }
}

/// One of CopilotKit's calls, whose runs outlive their connections.
async fn call(host: &TestHost, method: &str, input: &Value) -> Stream {
    Stream::new(host.post(&format!("/agent/default/{method}"), input).await).await
}
