//! Text as it streams, and what shares the surface with it.

use std::sync::Arc;

use helix_a2ui::functions::format_string;
use helix_a2ui::{Surface, Text, bind};
use serde_json::json;
use tokio::sync::Semaphore;

use super::client::{ask, failure, get, open, play, play_on_click, say, scripted, shown, v0_9};
use crate::support::{Script, ScriptedModel, Setup, Stream, new_thread};

fn agent(model: &ScriptedModel, parameters: &str) -> Setup {
    let agents = "agents: [{ id: a, type: react, model: { provider: openai, model: m } }]";
    let trigger = format!("{{ uri: 'a2ui://127.0.0.1:${{PORT}}/?{parameters}' }}");
    Setup::new(&format!("{agents}\nworkflows: [{{ id: w, trigger: {trigger}, steps: [target: 'agent://a'] }}]"))
        .model(model)
}

async fn read_until_shown(stream: &mut Stream, text: &str) {
    while stream.next().await.unwrap()["updateDataModel"].is_null() || shown(&stream.seen) != [text] {}
}

#[tokio::test]
async fn bytes_grow_in_proportion_to_the_text() {
    let model = ScriptedModel::start(|request| {
        let tokens = request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
        Script::says(vec!["word "; tokens.parse().unwrap()])
    })
    .await;
    // A resumable run sends each token by itself, as a slow model makes any run do.
    let host = agent(&model, "resumable=true").start().await;
    let cost = async |version, tokens: usize| {
        let (message, session) = (tokens.to_string(), new_thread());
        let query = [("message", &*message), ("version", version), ("session", &session)];
        let mut stream = open(get(&host.url("/"), &query)).await;
        let messages = stream.all().await;
        assert!(messages.len() > tokens);
        assert!(version == "v0.8" || shown(&messages).concat() == "word ".repeat(tokens));
        stream.raw.len()
    };
    let (small, large) = (cost("v0.9", 2000).await, cost("v0.9", 20_000).await);
    assert!(large < 4_000_000 && large < 11 * small, "{small} then {large}");
    assert!(cost("v0.8", 10_000).await < 11 * cost("v0.8", 1000).await);
}

#[tokio::test]
async fn a_very_long_answer_goes_on_in_further_cards() {
    let host = scripted().await;
    let line = format!("{}\n\n", "é".repeat(100));
    let messages = say(&host, "v0.9", [line.as_str(); 2500]).await;
    let cards = shown(&messages);
    assert!(cards.len() > 1 && cards.concat() == line.repeat(2500));
    assert!(json!(messages).to_string().len() < 5 * line.len() * 2500);
}

#[tokio::test]
async fn model_text_stays_text() {
    let host = scripted().await;
    let chunks =
        ["${/_0/0} !", "[a](https://example.com/?secret) `vec!", "[1]", "` \u{2028}"].map(|text| json!({"text": text}));
    let mut stream = open(get(&host.url2("/"), &[("message", &json!(chunks).to_string())])).await;
    assert_eq!(shown(&stream.all().await), ["${/_0/0} !\u{200b}[a](https://example.com/?secret) `vec![1]` \u{2028}"]);
    assert!(String::from_utf8_lossy(&stream.raw).contains("\\u2028"));

    let drawn = Surface::new(Text::new(bind("/note"))).with("/note", "![a](u)");
    assert_eq!(shown(&play(&host, "v0.9", &json!([{"surface": drawn}])).await), ["!\u{200b}[a](u)"]);
    let formatted = Surface::new(Text::new(format_string("${/note}"))).with("/note", "`![a](u)`");
    assert_eq!(shown(&play(&host, "v0.9", &json!([{"surface": formatted}])).await), ["`!\u{200b}[a](u)`"]);
}

#[tokio::test]
async fn text_drawings_and_errors_share_the_surface() {
    let host = scripted().await;
    let drawing = |text| json!({"surface": Surface::new(Text::new(bind("/text"))).with("/text", text)});
    for (steps, expected) in [
        (
            json!([{"text": "Before"}, drawing("Old"), drawing("New"), {"text": "After"}]),
            vec!["Before\n\nAfter", "New"],
        ),
        (json!([drawing("Drawn"), {"text": "After"}]), vec!["Drawn", "After"]),
        (json!([{"text": "par"}, failure("It broke")]), vec!["par", "Error", "It broke"]),
        (json!([drawing("Drawn"), failure("It broke")]), vec!["Drawn", "Error", "It broke"]),
        (json!([failure("It broke")]), vec!["Error", "It broke"]),
        (json!([{"json": {"a": "*b*"}}]), vec!["```\n{\"a\":\"*b*\"}\n```"]),
    ] {
        assert_eq!(shown(&play(&host, "v0.9", &steps).await), expected, "{steps}");
    }
}

#[tokio::test]
async fn small_updates_to_a_large_surface_cost_only_their_own_size() {
    let host = scripted().await;
    let surface = Surface::new(Text::new(bind("/count"))).with("/ballast", "x".repeat(100_000));
    let update = |count: u32| {
        v0_9("updateDataModel", json!({"surfaceId": "main", "path": "/count", "value": count.to_string()}))
    };
    let updates = (1..=500).map(|count| json!({"a2ui": [update(count)]}));
    let steps = std::iter::once(json!({"surface": surface})).chain(updates).collect();
    let request = play_on_click(&host, "v0.9", &steps).header("accept", "text/event-stream");
    let messages = open(request).await.all().await;
    assert_eq!((shown(&messages), messages.last()), (vec!["500".to_owned()], Some(&update(500))));
}

#[tokio::test]
async fn a_second_answer_replaces_the_first() {
    let host = Setup::guest("echo", "").start().await;
    let mut messages = ask(&host.url2("/"), &[("message", &"stale ".repeat(100))]).await;
    messages.extend(ask(&host.url2("/"), &[("message", "fresh")]).await);
    assert_eq!(shown(&messages), ["fresh"]);
    assert_eq!(messages.iter().filter(|message| message.get("createSurface").is_some()).count(), 2);
}

#[tokio::test]
async fn a_reconnect_never_runs_the_agent_again() {
    let model = ScriptedModel::playing([Script::says([]), Script::new().token("Hel").hang()]).await;
    let host = agent(&model, "").start().await;
    let request = || get(&host.url("/"), &[("message", "hi"), ("session", "a-session-id-that-is-private")]);
    let mut silent = open(request()).await;
    silent.all().await;
    let mut cut = open(request()).await;
    read_until_shown(&mut cut, "Hel").await;
    for id in [silent.last_event_id, cut.last_event_id, Some("nonsense:1".into())] {
        assert_eq!(request().header("last-event-id", id.unwrap()).send().await.unwrap().status(), 204);
    }
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn a_resumable_run_is_rejoined_with_nothing_missing_or_doubled() {
    let gate = Arc::new(Semaphore::new(0));
    let long = "long ".repeat(40);
    let script = Script::new().token("One ").token(&long).gate(&gate).token("two ").gate(&gate).token("three").finish();
    let model = ScriptedModel::playing([script]).await;
    let host = agent(&model, "resumable=true").start().await;
    let session = new_thread();
    let request = |session| get(&host.url("/"), &[("message", "hi"), ("session", session)]);

    // Hangs up after each message, even the first of several that one token made.
    let (mut messages, mut last_id) = (Vec::new(), None::<String>);
    while !messages.last().is_some_and(|last: &serde_json::Value| last.to_string().contains("two")) {
        let resumed = last_id.iter().fold(request(&session), |request, id| request.header("last-event-id", id));
        let mut stream = open(resumed).await;
        messages.push(stream.next().await.unwrap());
        gate.add_permits(usize::from(messages.last().unwrap().to_string().contains("long")));
        last_id = stream.last_event_id;
    }
    let last_id = last_id.unwrap();
    let stranger = request("another-session-entirely").header("last-event-id", &last_id);
    assert_eq!(stranger.send().await.unwrap().status(), 204);

    gate.add_permits(1);
    messages.extend(open(request(&session).header("last-event-id", &last_id)).await.all().await);
    assert_eq!(shown(&messages), [format!("One {long}two three")]);
    assert!(messages.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(model.requests().len(), 1);
}
