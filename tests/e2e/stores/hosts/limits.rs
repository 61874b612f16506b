//! A caller's limits hold over all hosts together.

use super::Pair;
use crate::support::*;

async fn status(host: &TestHost) -> u16 {
    host.post("/", &run_input(&new_thread(), &[user("u1", "hi")])).await.status().as_u16()
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn runs_at_once_are_counted_until_they_end_or_their_host_dies() {
    let model = ScriptedModel::start(|request| match request.to_string().contains("hang") {
        true => Script::new().hang(),
        false => Script::says(["done"]),
    })
    .await;
    let mut hosts = Pair::start(|| Setup::agent(&model, "").and("limits: { runs-per-caller: 1 }")).await;
    for host in [&hosts.a, &hosts.b].repeat(10) {
        assert_eq!(host.say("hi").await.text(), "done");
    }
    let _held = hosts.a.open(&run_input(&new_thread(), &[user("u1", "hang")])).await;
    assert_eq!(status(&hosts.b).await, 429);
    hosts.a.kill();
    eventually("the dead host's run not to count", async || status(&hosts.b).await == 200).await;
}

#[tokio::test]
#[ignore = "needs redis-server: make test-all"]
async fn runs_a_minute_are_counted_once_for_all_hosts() {
    let hosts = Pair::start(|| Setup::guest("echo", "").and("limits: { runs-per-minute: 2 }")).await;
    let mut statuses = Vec::new();
    for host in [&hosts.a, &hosts.b].repeat(2) {
        statuses.push(status(host).await);
    }
    assert_eq!(statuses, [200, 200, 429, 429]);
}
