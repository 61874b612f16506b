//! Deployments in a Redis that several hosts share.

use super::*;
use crate::stores::redis_server::RedisServer;

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn what_is_deployed_to_one_host_is_served_by_all() {
    let mut redis = RedisServer::start().await;
    let yaml = format!("{}sessions: {{ store: '{}' }}", yaml("app"), redis.url());
    let (a, b) = (setup(&yaml).start().await, setup(&yaml).start().await);
    let comes_to = async |host: &TestHost, stamp: &str| {
        let start = std::time::Instant::now();
        eventually(stamp, async || status(host).await == 200 && host.say("hi").await.deltas() == [stamp]).await;
        println!("{stamp} after {:?}", start.elapsed());
    };
    ok(&a.setup, "deploy blue.wasm --name app").await;
    comes_to(&b, "blue").await;
    ok(&b.setup, "deploy pink.wasm --name app").await;
    comes_to(&a, "pink").await;
    assert_eq!(version(&setup(&yaml).start().await).await, "pink");
    assert!(!a.setup.path(".helix/deployments.db").exists());

    redis.kill();
    assert_has(&refused(&a.setup, "rollback app").await, "store failed");
    redis.restart().await;
    eventually("the store to be back", async || a.setup.run(&["list"]).await.status.success()).await;
    assert!(!b.log().contains("no longer deployed"));
    ok(&a.setup, "rollback app").await;
    comes_to(&b, "blue").await;
    ok(&a.setup, "remove app").await;
    eventually("the other host to stop serving it", async || status(&b).await == 503).await;
}
