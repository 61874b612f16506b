//! Limits on one caller, and who counts as one.

use super::{KEYS, signed_in};
use crate::sandbox::{at_rest, misbehave, refusal, saying, under_way};
use crate::support::*;

async fn with_header(host: &TestHost, name: &str, value: &str, message: &str) -> reqwest::Response {
    client().post(host.url("/")).header(name, value).json(&saying(message)).send().await.unwrap()
}

async fn status_from(host: &TestHost, forwarded_for: &str) -> u16 {
    with_header(host, "x-forwarded-for", forwarded_for, "hi").await.status().as_u16()
}

#[tokio::test]
async fn a_caller_has_so_many_runs_at_once() {
    let host = misbehave("").and("limits: { runs-per-caller: 1 }").start().await;
    for _ in 0..5 {
        assert_eq!(host.say("hi").await.text(), "hi");
    }
    let held = under_way(&host, "sleep").await;
    assert_eq!(refusal(host.post("/", &saying("hi")).await).await, (429, "rate_limited".into(), Some(1)));
    assert_eq!(status_from(&host, "192.0.2.1").await, 200);
    drop(held);
    at_rest(&host).await;
    assert_eq!(host.say("hi").await.text(), "hi");
}

#[tokio::test]
async fn a_pipeline_has_so_many_runs_at_once() {
    let host = misbehave("limits: { runs: 1 }").start().await;
    let _held = under_way(&host, "sleep").await;
    assert_eq!(refusal(host.post("/", &saying("hi")).await).await, (503, "overloaded".into(), Some(1)));
}

#[tokio::test]
async fn behind_proxies_the_caller_is_the_last_address_that_they_vouch_for() {
    let host = misbehave("").and("limits: { runs-per-minute: 1, proxies: [127.0.0.1, 198.51.100.0/24] }").start().await;
    assert_eq!(status_from(&host, "192.0.2.1").await, 200);
    let again = with_header(&host, "x-forwarded-for", "192.0.2.1", "hi").await;
    assert_eq!(refusal(again).await, (429, "rate_limited".into(), Some(60)));
    for same in ["203.0.113.9, 192.0.2.1", "192.0.2.1, 198.51.100.7", "192.0.2.1:4711", "::ffff:192.0.2.1"] {
        assert_eq!(status_from(&host, same).await, 429, "{same}");
    }
    assert_eq!([status_from(&host, "2001:db8::1").await, status_from(&host, "2001:db8::2").await], [200, 429]);
}

#[tokio::test]
async fn a_client_that_is_no_proxy_cannot_choose_its_address() {
    let host = misbehave("").and("limits: { runs-per-minute: 1, proxies: [] }").start().await;
    assert_eq!([status_from(&host, "192.0.2.1").await, status_from(&host, "192.0.2.2").await], [200, 429]);
    assert!(misbehave("").and("limits: { proxies: [nginx] }").mistake().await.contains("10.0.0.0/8"));
}

#[tokio::test]
async fn signed_in_callers_are_counted_apart_at_one_address() {
    let host = signed_in().and("limits: { runs-per-minute: 1 }").start().await;
    for (key, status) in [(KEYS[0], 200), (KEYS[1], 200), (KEYS[0], 429)] {
        assert_eq!(with_header(&host, "x-api-key", key, "hi").await.status(), status);
    }
}
