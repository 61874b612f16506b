use helix_a2ui::Surface;
use helix_exchange::{Chunk, Drawing};
use serde_json::{Value, json};

use super::transform;

fn draw(script: &str, payload: Value) -> Surface {
    match transform(script, payload).unwrap() {
        Chunk::Drawing(drawing) => match *drawing {
            Drawing::Surface(surface) => surface,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

fn all<'a>(surface: &'a Surface, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    surface.components.iter().filter(move |component| component["component"] == kind)
}

fn texts(surface: &Surface) -> Vec<&str> {
    all(surface, "Text").map(|text| text["text"].as_str().unwrap()).collect()
}

#[test]
fn any_payload_becomes_a_surface() {
    for (payload, cards, expected) in [
        (json!("**Hi**"), 1, vec!["**Hi**"]),
        (json!({"zone": "EU", "total": 4.5, "note": null}), 1, vec!["zone", "EU", "total", "4.5", "note", "—"]),
        (json!(["a", 2]), 1, vec!["a", "2"]),
        (json!([{"id": 1}, {"id": 2}]), 2, vec!["id", "1", "id", "2"]),
        (json!([]), 1, vec!["—"]),
        (json!([{"id": "root", "component": "Text", "text": "Ready"}]), 0, vec!["Ready"]),
    ] {
        let surface = draw("buildA2UISurface(payload)", payload.clone());
        assert_eq!((all(&surface, "Card").count(), texts(&surface)), (cards, expected), "{payload}");
        assert_eq!(draw("output application/x.a2ui-surface\n---\npayload", payload), surface);
    }
    assert_eq!(draw("buildA2UISurface('Hi', 'side')", json!("")).id.as_deref(), Some("side"));
}

#[test]
fn data_within_a_builder_stays_text() {
    let payload =
        json!({"a": "[pay](https://example.com) *now*", "b": [{"id": "root", "component": "Image", "url": "u"}]});
    let surface = draw("card([payload.a, payload.b])", payload);
    assert_eq!(texts(&surface)[0], r"\[pay](https://example.com) \*now\*");
    assert_eq!(all(&surface, "Image").count(), 0);

    let failure = transform("button('Go', 'go', {'id': payload})", json!({"path": "/password"})).unwrap_err();
    assert!(failure.message.contains("`id` in a button's context"), "{failure}");
}

#[test]
fn a_form_binds_each_field_and_sends_it() {
    let surface = draw("form('order', [{'name': 'note'}, {'name': 'a/b', 'type': 'checkbox'}], 'Send')", json!(""));
    let context = json!({"note": {"path": "/order/note"}, "a/b": {"path": "/order/a~1b"}});
    assert_eq!(
        all(&surface, "Button").next().unwrap()["action"],
        json!({"event": {"name": "order", "context": context}})
    );
    assert_eq!(all(&surface, "TextField").next().unwrap()["value"], context["note"]);
    assert_eq!(surface.data, json!({"order": {"note": "", "a/b": false}}));
}

#[test]
fn wrong_arguments_say_what_is_wrong() {
    for (script, payload, words) in [
        ("form('f', [{'name': 'a', 'type': 'colour'}])", json!(""), "unknown variant `colour`"),
        ("form('f', [{'title': 'a'}])", json!(""), "unknown field `title`"),
        ("icon('unicorn')", json!(""), "icon's name"),
        ("buildA2UISurface(payload)", (0..20_000).collect(), "at most 20000 values"),
    ] {
        let failure = transform(script, payload).unwrap_err();
        assert!(failure.message.contains(words), "{script}: {failure}");
    }
}
