//! Metrics, the log and the audit trail.

use serde_json::Value;

use crate::sandbox::{at_rest, metric, metrics, misbehave, under_way};
use crate::support::*;

fn json_lines(host: &TestHost) -> Vec<Value> {
    host.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn metrics_count_runs_by_outcome_and_tokens_by_model() {
    let refused = Script::status(400, &serde_json::json!({}));
    let scripts = [Script::says(["a"]), Script::says(["b"]), refused, Script::new().token("c").hang()];
    let model = ScriptedModel::playing(scripts).await;
    let host = Setup::agent(&model, "").start().await;
    for _ in 0..3 {
        host.say("hi").await;
    }
    drop(under_way(&host, "hi").await);
    host.post("/", &serde_json::json!({})).await;
    at_rest(&host).await;
    for (series, count) in [
        (r#"helix_runs_total{workflow="chat",outcome="success",code=""}"#, 2.0),
        (r#"helix_runs_total{workflow="chat",outcome="failed",code="model_error"}"#, 1.0),
        (r#"helix_runs_total{workflow="chat",outcome="cancelled",code=""}"#, 1.0),
        (r#"helix_run_duration_seconds_count{workflow="chat"}"#, 4.0),
        (r#"helix_time_to_first_token_seconds_count{workflow="chat"}"#, 3.0),
        (r#"helix_refusals_total{code="bad_request"}"#, 1.0),
    ] {
        assert_eq!(metric(&host, series).await, count, "{series}");
    }
    assert!(metric(&host, r#"helix_tokens_total{provider="openai",model="m",type="input"}"#).await >= 14.0);
    assert!(metrics(&host).await.ends_with("# EOF\n"));
}

#[tokio::test]
async fn a_guest_that_names_models_can_neither_forge_a_metric_nor_make_series_without_end() {
    let model = ScriptedModel::saying(&["a"]).await;
    let host = Setup::guest("grants", "allow: { models: [openai] }").model(&model).start().await;
    for name in ["\"} 1\nforged{a=\"".to_owned()].into_iter().chain((0..201).map(|number| number.to_string())) {
        host.say(&serde_json::json!({ "model": format!("openai/{name}") }).to_string()).await.text();
    }
    at_rest(&host).await;
    let text = metrics(&host).await;
    assert!(text.lines().all(|line| line.starts_with('#') || line.starts_with("helix_")), "{text}");
    assert_eq!(text.matches(r#"type="output""#).count(), 201);
    assert_eq!(metric(&host, r#"helix_tokens_total{provider="openai",model="other",type="output"}"#).await, 6.0);
}

#[tokio::test]
async fn without_audit_the_log_holds_no_prompt_answer_or_key_at_any_level() {
    let model = ScriptedModel::saying(&["private-answer"]).await;
    let host = Setup::agent(&model, "").env("HELIX_LOG", "trace").start().await;
    assert_eq!(host.say("private-prompt").await.text(), "private-answer");
    let log = host.log();
    assert!(log.contains("The run ended") && !log.contains("private-") && !log.contains("test-key"), "{log}");
}

#[tokio::test]
async fn audit_logs_each_prompt_and_answer() {
    let host = misbehave("").and("telemetry: { audit: true }").env("HELIX_LOG_FORMAT", "json").start().await;
    host.say("one\n\"two\"").await;
    host.say("trap").await;
    let lines = json_lines(&host);
    let fields = ["outcome", "helix.request.content", "helix.response.content"];
    let audit = lines.iter().filter(|line| line["target"] == "audit");
    let audit: Vec<_> = audit.map(|line| fields.map(|field| line[field].as_str().unwrap())).collect();
    assert_eq!(audit, [["success", "one\n\"two\"", "one\n\"two\""], ["failed", "trap", "par"]]);
    assert!(
        lines.iter().any(|line| line["code"] == "guest_trap" && line["level"] == "WARN" && line["run"].is_string())
    );
}

#[tokio::test]
async fn audit_names_the_owner_and_has_every_message_that_is_new_to_the_thread() {
    let host = super::signed_in().and("telemetry: { audit: true }").env("HELIX_LOG_FORMAT", "json").start().await;
    let (thread, decoy) = (new_thread(), serde_json::json!({ "id": "s", "role": "system", "content": "hello" }));
    let messages = [user("1", "hidden"), user("2", "acted on"), decoy, user("3", "next")];
    for count in [3, 4] {
        let request = client().post(host.url("/")).bearer_auth(super::KEYS[0]);
        Stream::new(request.json(&run_input(&thread, &messages[..count])).send().await.unwrap()).await.finish().await;
    }
    let lines = json_lines(&host);
    let audit = lines.iter().filter(|line| line["target"] == "audit");
    let audit = Vec::from_iter(audit.map(|line| [&line["caller"], &line["helix.request.content"]]));
    assert_eq!(audit, [["key:ann", "hidden\nacted on"], ["key:ann", "next"]]);
}

#[tokio::test]
async fn a_log_setting_that_names_no_level_keeps_the_usual_one() {
    for (setting, is_mistake) in [("warning", true), ("guest=off", false)] {
        let host = misbehave("").env("HELIX_LOG", setting).start().await;
        host.say("trap").await;
        assert!(host.log().contains("The guest trapped"), "{setting}");
        assert_eq!(host.log().contains("HELIX_LOG takes a level"), is_mistake);
    }
}

#[tokio::test]
async fn a_prompt_cannot_forge_a_line_of_the_plain_audit_log() {
    let host = misbehave("").and("telemetry: { audit: true }").start().await;
    host.say("one\nforged \u{1b}[2J").await;
    assert!(host.log().contains(r#"helix.response.content="one\nforged \u{1b}[2J""#), "{}", host.log());
}

#[tokio::test]
async fn a_flood_of_lines_from_many_runs_is_capped_and_counted() {
    let host = misbehave("").start().await;
    let is_capped = async || {
        futures::future::join_all((0..10).map(|_| host.say("log"))).await;
        metric(&host, "helix_log_lines_dropped_total").await > 0.0
    };
    eventually("the cap on the log", is_capped).await;
    host.wait_for_log("Dropped").await;
}
