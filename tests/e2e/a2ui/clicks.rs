//! Clicks, and the replies to them.

use serde_json::{Value, json};

use super::client::{ask, click, failure, open, play_on_click, reply, scripted, shown, surfaces};
use crate::support::{Script, ScriptedModel, Setup, new_thread};

/// The id and the event of each button on the surface `main`.
fn buttons(messages: &[Value]) -> Vec<(String, Value)> {
    let components = surfaces(messages).remove("main").unwrap().components;
    let buttons = components.iter().filter(|component| component["component"] == "Button");
    buttons.map(|button| (button["id"].as_str().unwrap().into(), button["action"]["event"].clone())).collect()
}

#[tokio::test]
async fn the_reply_is_the_body_unless_messages_are_asked_for() {
    let host = scripted().await;
    let request = |steps: Value| play_on_click(&host, "v0.9", &steps);
    let (text, failing) = (json!([{"text": "Hel"}, {"text": "lo"}]), json!([failure("No stock")]));
    assert_eq!(reply(request(json!([{"json": {"ok": true}}]))).await, (200, json!({"ok": true})));
    assert_eq!(reply(request(text.clone())).await, (200, json!("Hello")));
    assert_eq!(reply(request(json!([]))).await, (200, Value::Null));
    assert_eq!(reply(request(failing.clone())).await, (500, json!({"error": "pipeline_error", "message": "No stock"})));

    for (steps, expected) in [(text, vec!["Hello"]), (failing, vec!["Error", "No stock"])] {
        let (_, listed) = reply(request(steps.clone()).header("accept", "application/a2ui+json")).await;
        assert_eq!(shown(listed.as_array().unwrap()), expected);
        assert_eq!(shown(&open(request(steps).header("accept", "text/event-stream")).await.all().await), expected);
    }
}

#[tokio::test]
async fn the_form_example_takes_what_was_typed() {
    let host = Setup::guest("form", "").start().await;
    let [(id, event)] = buttons(&ask(&host.url2("/"), &[("message", "hi")]).await).try_into().unwrap();
    assert_eq!(event["context"]["name"], json!({"path": "/book/name"}));
    let typed = json!({"name": "Ada", "guests": "4", "seating": ["Terrace"]});
    let (_, update) = reply(click(&host.url2("/"), "book", &id, typed)).await;
    let expected = ["Booked", "Name", "Ada", "Guests", "4", "Seating", "Terrace", "Book another"];
    assert_eq!(shown(update.as_array().unwrap()), expected);
    assert_eq!(reply(click(&host.url2("/"), "book", &id, json!({}))).await.1["message"], "A booking needs a name.");
}

#[tokio::test]
async fn an_agent_gets_only_clicks_that_its_surface_offers() {
    let components = json!([
        {"id": "root", "component": "Button", "child": "label", "action": {"event": {"name": "refund", "context": {"amount": 5}}}},
        {"id": "label", "component": "Text", "text": "Refund"},
    ]);
    let draws = Script::new().tool_call("c1", "draw_surface", json!({"components": components})).finish();
    let model = ScriptedModel::playing([draws, Script::says(["Press it"]), Script::says(["Done"])]).await;
    let host = Setup::agent(&model, "").start().await;
    let (url, session) = (host.url2("/"), new_thread());
    let drawn = ask(&url, &[("message", "hi"), ("session", &session)]).await;
    assert_eq!(shown(&drawn), ["Refund", "Press it"]);
    let (id, _) = buttons(&drawn).pop().unwrap();

    let press =
        |amount: u32, session| click(&url, "refund", &id, json!({"amount": amount})).header("x-helix-session", session);
    assert_eq!(reply(press(5000, &session)).await.0, 403);
    let stranger = new_thread();
    assert_eq!(reply(press(5, &stranger)).await.0, 403);
    assert_eq!(model.requests().len(), 2);
    assert_eq!(reply(press(5, &session)).await, (200, json!("Done")));
    let said = model.last_messages();
    assert!(said.last().unwrap().starts_with("user: ") && said.last().unwrap().contains(r#""amount":5}"#), "{said:?}");
    assert!(!said.concat().contains("5000"), "{said:?}");
}

#[tokio::test]
async fn an_approval_is_a_form_whose_click_answers_it() {
    let model = ScriptedModel::start(|request| match request["messages"].as_array().unwrap().last().unwrap() {
        result if result["role"] == "tool" => Script::says([result["content"].as_str().unwrap()]),
        _ => Script::new().tool_call("c1", "refund", json!({"message": "A-17"})).finish(),
    })
    .await;
    let tool = "- { id: refund, description: Refunds, trigger: { uri: 'direct://refund' }, \
                steps: [transform: { starlang: \"'Refunded ' + payload\" }] }";
    let host =
        Setup::agent(&model, "tools: [{ target: 'direct://refund', approval: required }]").and(tool).start().await;
    for (button, outcome) in [(0, "Refunded A-17"), (1, "did not approve")] {
        let session = new_thread();
        let question = ask(&host.url2("/"), &[("message", "refund it"), ("session", &session)]).await;
        let texts = shown(&question);
        assert!(texts[0].contains("A-17") && texts[1..] == ["Approve", "Decline"], "{texts:?}");

        let (id, event) = &buttons(&question)[button];
        let press = || click(&host.url2("/"), event["name"].as_str().unwrap(), id, event["context"].clone());
        let (_, answer) = reply(press().header("x-helix-session", &session)).await;
        assert!(shown(answer.as_array().unwrap())[0].contains(outcome), "{answer}");
    }
}
