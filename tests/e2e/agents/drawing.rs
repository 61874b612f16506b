//! An agent that draws, and clicks on what it drew.

use serde_json::{Value, json};

use super::{Screen, calling, obedient_model, offered_names};
use crate::support::{Setup, Stream};

fn form() -> Value {
    let event = json!({ "name": "book", "context": { "room": "small", "guest": { "path": "/guest" } } });
    json!({ "data": { "guest": "" }, "components": [
        { "id": "root", "component": "Column", "children": ["guest", "book"] },
        { "id": "guest", "component": "TextField", "label": "Guest", "value": { "path": "/guest" } },
        { "id": "book", "component": "Button", "child": "label", "action": { "event": event } },
        { "id": "label", "component": "Text", "text": "Book" },
    ] })
}

#[tokio::test]
async fn an_agent_with_no_tools_draws_a_form_and_hears_only_true_clicks() {
    let model = obedient_model().await;
    let host = Setup::agent(&model, "").start().await;
    let screen = Screen::new(host.url2("/"));
    let shown = screen.ask(&calling("draw_surface", form())).await;
    assert_eq!(offered_names(&model), ["draw_surface"]);
    let last = shown.iter().rfind(|message| message.get("updateComponents").is_some()).unwrap();
    assert!(last.to_string().contains("TextField"), "the closing words leave the form in place: {last}");

    let asked = model.requests().len();
    screen.click(&shown, "book", json!({ "guest": "Ann", "room": "penthouse" })).await.bytes().await.unwrap();
    assert_eq!(model.requests().len(), asked, "a changed fixed value reaches no model");

    Stream::new(screen.click(&shown, "book", json!({ "guest": "Ann" })).await).await.all().await;
    let heard = model.last_messages().pop().unwrap();
    assert!(heard.starts_with("user: ") && heard.contains("Ann") && heard.contains("small"), "{heard}");
}

#[tokio::test]
async fn mistakes_and_addresses_off_the_list_go_back_to_the_model() {
    let model = obedient_model().await;
    let host = Setup::agent(&model, "media: ['https://cdn.example.com']").start().await;
    let picture = |url| json!({ "id": "root", "component": "Image", "url": url });
    let cases = [
        (json!({ "id": "root", "component": "Card", "child": "ghost" }), "`ghost` is not in the list", false),
        (picture("https://other.example/a.png"), "not allowed", false),
        (picture("https://cdn.example.com/a.png"), "can see it now", true),
    ];
    for (component, result, is_drawn) in cases {
        let message = calling("draw_surface", json!({ "components": [component] }));
        let shown = json!(Screen::new(host.url2("/")).ask(&message).await).to_string();
        assert!(model.last_messages().pop().unwrap().contains(result), "{:?}", model.last_messages());
        assert_eq!(shown.contains("\"Image\"") || shown.contains("\"ghost\""), is_drawn, "{shown}");
    }
}

#[tokio::test]
async fn data_that_is_nested_too_deeply_goes_back_to_the_model() {
    let model = obedient_model().await;
    let host = Setup::agent(&model, "").start().await;
    let (screen, mut drawing) = (Screen::new(host.url2("/")), form());
    drawing["data"]["deep"] = (0..70).fold(json!(0), |inner, _| json!([inner]));
    screen.ask(&calling("draw_surface", drawing)).await;
    let result = model.last_messages().pop().unwrap();
    assert!(result.contains("more than 64 levels"), "{result}");
}

#[tokio::test]
async fn the_tool_is_offered_only_where_it_can_be_seen_and_is_wanted() {
    let model = obedient_model().await;
    Setup::agent(&model, "tools: [builtin: state]").start().await.say("hi").await.text();
    assert_eq!(offered_names(&model), ["update_state"]);

    let host = Setup::agent(&model, "draw: false").start().await;
    Screen::new(host.url2("/")).ask("hi").await;
    assert_eq!((offered_names(&model).len(), model.requests().len()), (0, 2));
}
