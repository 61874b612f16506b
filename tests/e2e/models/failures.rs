//! Retries, fallbacks and what a client is told.

use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use super::{KEY, agent_on, at, host_on};
use crate::support::{Script, ScriptedModel, free_port};

fn refusal(status: u16) -> Script {
    Script::status(status, &json!({ "error": { "message": format!("private words about {KEY}"), "code": null } }))
}

fn passing(status: u16) -> Script {
    refusal(status).header("retry-after-ms", "1")
}

#[tokio::test]
async fn retry_after_is_obeyed_in_seconds_and_as_a_date() {
    let asked = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let times = asked.clone();
    let model = ScriptedModel::start(move |_| {
        let mut times = times.lock().unwrap();
        times.push(Instant::now());
        match times.len() {
            1 => refusal(429).header("retry-after", "1"),
            2 => {
                refusal(429).header("retry-after", &httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3)))
            }
            _ => Script::says(["ok"]),
        }
    })
    .await;

    assert_eq!(host_on(&model).await.say("hi").await.text(), "ok");
    let asked = asked.lock().unwrap();
    assert!(
        asked[1] - asked[0] >= Duration::from_secs(1) && asked[2] - asked[1] >= Duration::from_secs(2),
        "{asked:?}"
    );
}

#[tokio::test]
async fn only_what_may_pass_is_retried_and_only_twice() {
    let model = ScriptedModel::start(|request| {
        let wish = request["messages"][0]["content"].as_str().unwrap();
        let mut words = wish.split(' ');
        let status = words.next().unwrap().parse().unwrap();
        words.next().map_or_else(|| passing(status), |name| refusal(status).header(name, words.next().unwrap()))
    })
    .await;
    let host = host_on(&model).await;

    let once = ["400", "401", "404", "307 location /elsewhere", "500 x-should-retry false", "429 retry-after 121"];
    let thrice = ["408", "409", "429", "503", "400 x-should-retry true"];
    for (wish, attempts) in once.map(|wish| (wish, 1)).into_iter().chain(thrice.map(|wish| (wish, 3))) {
        let before = model.requests().len();
        let events = host.say(wish).await;
        let (code, message) = events.error();
        assert_eq!((code, model.requests().len() - before), ("model_error", attempts), "{wish}");
        assert!(message.contains(&wish[..3]) && !message.contains("private"), "{message}");
    }
    assert!(host.log().contains("private words about [key]") && !host.log().contains(KEY));
}

#[tokio::test]
async fn after_output_nothing_is_retried_and_the_run_fails() {
    let begun = || Script::new().token("par");
    let faults = [
        (begun().cut(), "broke off"),
        (begun(), "broke off"),
        (begun().raw("data: {\"choices\":[{\"del"), "broke off"),
        (begun().data(json!({ "error": { "message": "private", "code": 500 } })).raw("data: [DONE]\n\n"), "an error"),
        (begun().raw("data: <html>\n\n").finish(), "could not be read"),
        (begun().hang(), "silent for 2s"),
    ];
    let (scripts, expected): (Vec<_>, Vec<_>) = faults.into_iter().unzip();
    let (model, spare) = (ScriptedModel::playing(scripts).await, ScriptedModel::saying(&["spare"]).await);
    let setup = agent_on(&format!("timeout: 2s, {}", at(&model)), "fallback: [{ provider: openai, model: s }]", "");
    let host = setup.model(&spare).start().await;

    for words in &expected {
        let events = host.say("hi").await;
        assert_eq!((events.deltas(), events.error().0), (vec!["par"], "model_error"));
        assert!(events.error().1.contains(words), "{events:?}");
    }
    assert_eq!((model.requests().len(), spare.requests().len()), (expected.len(), 0));
}

#[tokio::test]
async fn a_stream_that_is_cut_before_output_is_retried() {
    let opened = Script::new().delta(json!({ "role": "assistant", "content": "" })).cut();
    let model = ScriptedModel::playing([opened, Script::says(["ok"])]).await;
    assert_eq!(host_on(&model).await.say("hi").await.text(), "ok");
}

#[tokio::test]
async fn the_fallback_answers_with_its_own_options_and_key() {
    let model =
        ScriptedModel::playing([refusal(401), refusal(429).header("retry-after", "60"), Script::new().hang()]).await;
    let spare = ScriptedModel::saying(&["spare"]).await;
    let fallback = "temperature: 1, fallback: [{ provider: openai, model: s }]";
    let host = agent_on(&format!("timeout: 1s, {}", at(&model)), fallback, "").model(&spare).start().await;

    for asked in 1..=3 {
        let events = host.say("hi").await;
        assert_eq!((events.text(), &events.last()["usage"][0]["model"]), ("spare".into(), &json!("s")));
        assert_eq!(model.requests().len(), asked);
    }
    let request = &spare.requests()[0];
    assert_eq!(
        (request.body.get("temperature"), request.headers["authorization"].as_bytes()),
        (None, &b"Bearer test-key"[..])
    );
}

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    let base = format!("retries: 0, base-url: 'http://127.0.0.1:{}/v1?key=in-the-query'", free_port());
    let host = agent_on(&base, "", "").start().await;

    assert_eq!(host.say("hi").await.error(), ("model_error", "The model provider `p` could not be reached."));
    assert!(!host.log().contains("in-the-query"));
}

#[tokio::test]
async fn a_key_in_the_query_is_not_logged_as_it_was_sent_or_as_it_was_read() {
    let echo = async |uri: http::Uri| (http::StatusCode::UNAUTHORIZED, format!("refused {uri} for SECRET+a/b="));
    let origin = crate::support::serve(axum::Router::new().fallback(echo)).await;
    let host = agent_on(&format!("base-url: '{origin}/v1?key=SECRET%2Ba%2Fb%3D'"), "", "").start().await;
    assert_eq!(host.say("hi").await.error().0, "model_error");
    assert!(host.log().contains("?key=[key] for [key]"), "{}", host.log());
}

#[tokio::test]
async fn an_answer_ends_at_done_though_the_connection_stays_open() {
    let model = ScriptedModel::playing([Script::says(["ok"]).token("late").hang()]).await;
    assert_eq!(host_on(&model).await.say("hi").await.text(), "ok");
}
