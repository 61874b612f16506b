//! Surfaces as messages of a conversation, and the clicks that they allow.

use std::sync::Arc;

use helix_a2ui::{Button, Children, Column, Event, Surface, Text, TextField, bind, nodes};
use helix_exchange::{Card, Code, Drawing, Message, Role};
use helix_wasm_host::surface::{Action, BASIC_CATALOG, Cards, chat_operations};
use serde_json::{Value, json};

use super::client::v0_9;

fn saying(text: &str) -> Drawing {
    Drawing::Surface(Surface::new(Text::new(text)))
}

fn draw(cards: &mut Cards, drawing: &Drawing) -> (String, Card) {
    let [card] = cards.draw(drawing, "run").unwrap().try_into().unwrap();
    card
}

fn history_of(drawing: &Drawing) -> Vec<Arc<Message>> {
    let (id, card) = draw(&mut Cards::new(&[], "main", None), drawing);
    vec![Arc::new(Message { card: Some(card), ..Message::new(id, Role::Activity, vec![]) })]
}

#[test]
fn a_card_is_new_unless_this_run_drew_it_or_it_was_clicked() {
    let history = history_of(&saying("old"));
    let mut next_turn = Cards::new(&history, "main", None);
    let (new_id, _) = draw(&mut next_turn, &saying("new"));
    assert_ne!(new_id, history[0].id);
    let (id, card) = draw(&mut next_turn, &saying("newer"));
    assert_eq!((id, &card.operations[1]["updateComponents"]["components"][0]["text"]), (new_id, &json!("newer")));
    assert_eq!(draw(&mut Cards::new(&history, "main", Some("main")), &saying("clicked")).0, history[0].id);
}

#[test]
fn updates_change_the_stored_card_without_growing_it() {
    let history = history_of(&saying("old"));
    let mut cards = Cards::new(&history, "main", None);
    let root = json!({"id": "root", "component": "Text", "text": {"path": "/n"}});
    let update = |count: u32| {
        Drawing::Messages(vec![
            v0_9("updateComponents", json!({"surfaceId": "main", "components": [root]})),
            v0_9("updateDataModel", json!({"surfaceId": "main", "path": "/n", "value": count})),
        ])
    };
    let (id, card) = (1..=100).map(|count| draw(&mut cards, &update(count))).last().unwrap();
    assert_eq!(id, history[0].id);
    assert_eq!(
        *card.operations,
        [
            v0_9("createSurface", json!({"surfaceId": "main", "catalogId": BASIC_CATALOG})),
            v0_9("updateComponents", json!({"surfaceId": "main", "components": [root]})),
            v0_9("updateDataModel", json!({"surfaceId": "main", "path": "/", "value": {"n": 100}})),
        ]
    );
    let catalog = &chat_operations(&card)[0]["createSurface"]["catalogId"];
    assert_eq!(catalog, "https://a2ui.org/specification/v0_9/basic_catalog.json");
}

#[test]
fn deleting_before_creating_leaves_an_earlier_turn_alone() {
    let history = history_of(&saying("old"));
    let afresh = Drawing::Messages(vec![
        v0_9("deleteSurface", json!({"surfaceId": "main"})),
        v0_9("createSurface", json!({"surfaceId": "main", "catalogId": "custom"})),
    ]);
    let (id, card) = draw(&mut Cards::new(&history, "main", None), &afresh);
    assert_ne!(id, history[0].id);
    assert_eq!(chat_operations(&card)[0]["createSurface"]["catalogId"], "custom");
}

#[test]
fn cards_are_bounded() {
    let mut cards = Cards::new(&history_of(&saying("old")), "main", None);
    let set = |path: String, value: Value| {
        Drawing::Messages(vec![v0_9("updateDataModel", json!({"surfaceId": "main", "path": path, "value": value}))])
    };
    assert_eq!(cards.draw(&set("/a".repeat(100_000), json!(1)), "run").unwrap(), []);
    assert_eq!(cards.draw(&set("/a".into(), "x".repeat(5 << 20).into()), "run").unwrap_err().code, Code::OutputLimit);
}

#[test]
fn a_click_may_differ_from_its_button_only_in_what_the_user_can_edit() {
    let refund =
        Event::new("refund").context("limit", 20.0).context("order", bind("/order")).context("form", bind("/form"));
    let surface = Surface::new(Column::new(nodes![
        TextField::new("Note").value(bind("/form/note")),
        Button::labelled("Refund", refund).id("refund"),
        Column::new(Children::each(
            "/items",
            Button::labelled("Pick", Event::new("pick").context("sku", bind("sku"))).id("pick-it")
        )),
    ]));
    let surface =
        surface.with("/order", "A-17").with("/form/fee", 2).with("/items", json!([{"sku": "s1"}, {"sku": "s2"}]));
    let history = history_of(&Drawing::Surface(surface));
    let check = |click: Value| Action::parse(json!({"userAction": click})).unwrap().check(&history);

    let context = json!({"limit": 20, "order": "A-17", "form": {"note": "typed", "fee": 2}});
    let honest = json!({"name": "refund", "surfaceId": "main", "sourceComponentId": "refund", "context": context});
    check(honest.clone()).unwrap();
    for (pointer, forged) in [
        ("/name", json!("delete")),
        ("/surfaceId", json!("other")),
        ("/sourceComponentId", json!("pick-it")),
        ("/context/limit", json!(2000)),
        ("/context/order", json!("B-1")),
        ("/context/form/fee", json!(0)),
        ("/context/form", json!({"note": "typed"})),
        ("/context/form", json!({"note": "typed", "fee": 2, "admin": true})),
        ("/context", json!({"limit": 20, "order": "A-17", "form": {"fee": 2}, "admin": true})),
        ("/context", json!({})),
    ] {
        let mut click = honest.clone();
        *click.pointer_mut(pointer).unwrap() = forged;
        assert_eq!(check(click.clone()).map_err(|failure| failure.code), Err(Code::Denied), "{click}");
    }

    let pick =
        |id, sku| check(json!({"name": "pick", "surfaceId": "main", "sourceComponentId": id, "context": {"sku": sku}}));
    assert!(
        ["pick-it", "pick-it:1", "pick_2d_it"].into_iter().all(|id| pick(id, "s2").is_ok())
            && pick("pick-it", "s3").is_err()
    );
}
