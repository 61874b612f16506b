//! A pipeline's own A2UI messages.

use helix_a2ui::{Surface, Text};
use helix_wasm_host::surface::BASIC_CATALOG;
use serde_json::{Value, json};

use super::client::{play, play_on_click, reply, scripted, shown, surfaces, texts, v0_9};
use crate::support::{new_thread, run_input, user};

fn create(id: &str) -> Value {
    v0_9("createSurface", json!({"surfaceId": id, "catalogId": BASIC_CATALOG}))
}

fn update(id: &str, component: &str) -> Value {
    v0_9(
        "updateComponents",
        json!({"surfaceId": id, "components": [{"id": component, "component": "Text", "text": id}]}),
    )
}

#[tokio::test]
async fn messages_for_two_surfaces_keep_their_order_and_ids() {
    let messages = [create("a"), create("b"), update("b", "root"), update("a", "root")];
    let sent = play(&scripted().await, "v0.9", &json!([{"a2ui": messages[..3]}, {"a2ui": messages[3..]}])).await;
    assert_eq!(sent, messages);
    assert!(surfaces(&sent).values().map(|surface| texts(surface, "root")).eq([["a"], ["b"]]));
}

#[tokio::test]
async fn a_reply_of_only_updates_is_passed_on_as_it_is() {
    let host = scripted().await;
    let messages = json!([update("main", "total")]);
    assert_eq!(reply(play_on_click(&host, "v0.9", &json!([{"a2ui": messages}]))).await, (200, messages));
    assert!(!host.log().contains("WARN"), "{}", host.log());
}

#[tokio::test]
async fn what_no_renderer_would_show_is_logged_with_the_reason() {
    let host = scripted().await;
    let mut crammed = create("a");
    crammed["createSurface"]["components"] = json!([]);
    for (step, reason) in [
        (json!({"a2ui": [crammed]}), "`createSurface` cannot hold `components`"),
        (json!({"a2ui": [create("b"), update("b", "top")]}), "`b` has no component with the id `root`"),
        (
            json!({"surface": {"components": [{"id": "top", "component": "Divider"}]}}),
            "there is no component with the id `root`",
        ),
        (json!({"surface": {"components": [{"id": "root", "component": "Divider", "size": 1}]}}), "no property `size`"),
    ] {
        play(&host, "v0.9", &json!([step])).await;
        host.wait_for_log(reason).await;
    }
    play(&host, "v0.8", &json!([{"a2ui": [{"beginRendering": {"surfaceId": "old", "root": "top"}}]}])).await;
    host.wait_for_log("`old` has no component with the id `top`").await;
    play(&host, "v1.0", &json!([{"a2ui": [{"version": "1.0", "createSurface": {"surfaceId": "new"}}]}])).await;
    host.wait_for_log("`new` has no component with the id `root`").await;
}

#[tokio::test]
async fn messages_in_another_version_are_reported_and_not_sent() {
    let host = scripted().await;
    let sent =
        json!(play(&host, "v0.8", &json!([{"a2ui": [create("main"), update("main", "root")]}])).await).to_string();
    let reason = "The pipeline sent A2UI v0.9 messages, but this client speaks v0.8.";
    assert!(sent.contains(reason) && !sent.contains("createSurface"), "{sent}");
    host.wait_for_log(reason).await;

    let unversioned = json!([{"a2ui": [{"createSurface": {"surfaceId": "main"}}]}]);
    assert!(shown(&play(&host, "v0.9", &unversioned).await)[1].contains("fits no A2UI version"));
}

#[tokio::test]
async fn text_and_messages_do_not_fight_over_a_surface() {
    let steps = json!([{"text": "Wait"}, {"a2ui": [create("main"), update("main", "root")]}, {"text": "Done"}]);
    let sent = play(&scripted().await, "v0.9", &steps).await;
    assert_eq!(shown(&sent), ["main"]);
    assert_eq!(texts(&surfaces(&sent)["main-reply"], "root"), ["Done"]);
}

#[tokio::test]
async fn each_renderer_gets_the_catalog_id_that_it_knows() {
    let host = scripted().await;
    let steps = json!([{"surface": Surface::new(Text::new("Hi"))}]);
    assert_eq!(play(&host, "v0.9", &steps).await[1], create("main"));
    let chat = host.run(&run_input(&new_thread(), &[user("u1", steps.to_string())])).await;
    let catalog = &chat.of("ACTIVITY_SNAPSHOT")[0]["content"]["a2ui_operations"][0]["createSurface"]["catalogId"];
    assert_eq!(catalog, "https://a2ui.org/specification/v0_9/basic_catalog.json");
}
