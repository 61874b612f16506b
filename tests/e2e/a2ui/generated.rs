//! What a model may draw.

use helix_wasm_host::surface::{MediaPolicy, drawing_tool, surface_from_model};
use serde_json::{Value, json};

fn policy() -> MediaPolicy {
    let mut policy = MediaPolicy::default();
    policy.allow("https://cdn.example.com/images").unwrap();
    policy
}

/// Checks `component` beside an input that writes to `/typed`.
fn check(mut component: Value, data: Value) -> Result<(), String> {
    component["id"] = "it".into();
    let components = json!([
        {"id": "root", "component": "Column", "children": ["it", "input"]},
        {"id": "input", "component": "TextField", "label": "Type", "value": {"path": "/typed"}},
        {"id": "label", "component": "Text", "text": "Go"},
        {"id": "each", "component": "Image", "url": {"path": "url"}},
        component,
    ]);
    surface_from_model(&json!({"components": components, "data": data}), &policy()).map(drop)
}

#[test]
fn the_tool_is_compact_and_its_own_example_passes() {
    let description = drawing_tool("draw", &policy()).description;
    assert!(description.len() < 5000 && description.contains("https://cdn.example.com/images"), "{description}");
    let example = description.lines().find_map(|line| line.strip_prefix("Example: ")).unwrap();
    surface_from_model(&serde_json::from_str(example).unwrap(), &MediaPolicy::default()).unwrap();
}

#[test]
fn mistakes_are_put_in_words() {
    for (component, words) in [
        (json!({"component": "Table"}), "`it`: `component` must name a type"),
        (json!({"component": "Text"}), "a Text needs `text`"),
        (json!({"component": "Text", "text": "a", "colour": "red"}), "no property `colour`"),
        (json!({"component": "Text", "text": "a", "variant": null}), "`variant` must be h1|h2"),
        (json!({"component": "Card", "child": "ghost"}), "child `ghost` is not in the list"),
        (json!({"component": "Card", "child": "root"}), "contains itself"),
        (json!({"component": "Button", "child": "label", "action": {"name": "go"}}), "`action` must be {event:"),
    ] {
        let mistakes = check(component.clone(), json!({})).unwrap_err();
        assert!(mistakes.contains(words), "{component}: {mistakes}");
    }
    for (arguments, words) in [(json!({}), "must be a list"), (json!({"components": [7]}), "the id `root`")] {
        assert!(surface_from_model(&arguments, &policy()).unwrap_err().contains(words));
    }
}

#[test]
fn only_allowed_addresses_load_or_open() {
    let uses = |url: &str| {
        let open = json!({"functionCall": {"call": "openUrl", "args": {"url": url}}});
        [
            check(json!({"component": "Image", "url": url}), json!({})),
            check(json!({"component": "Video", "url": {"path": "/u"}}), json!({"u": url})),
            check(
                json!({"component": "Row", "children": {"componentId": "each", "path": "/l"}}),
                json!({"l": [{"url": url}]}),
            ),
            check(json!({"component": "Button", "child": "label", "action": open}), json!({})),
        ]
    };
    assert_eq!(uses("https://cdn.example.com/images/a.png?w=2"), [Ok(()), Ok(()), Ok(()), Ok(())]);
    for url in [
        "https://other.example/images/a.png",
        "https://cdn.example.com.other.example/images/a.png",
        "https://cdn.example.com@other.example/images/a.png",
        "https://cdn.example.com/images-private/a.png",
        "https://cdn.example.com/images/../a.png",
        "https:cdn.example.com/images/a.png",
        "//cdn.example.com/images/a.png",
        "javascript:void(0)",
    ] {
        assert!(uses(url).iter().all(|result| result.as_ref().is_err_and(|why| why.contains("not allowed"))), "{url}");
    }
}

#[test]
fn an_address_cannot_be_assembled_or_hidden() {
    let joined = json!({"call": "formatString", "args": {"value": "${/a}${/b}"}});
    let opens = json!([{"condition": {"call": "openUrl", "args": {"url": "https://other.example"}}, "message": "m"}]);
    let data =
        json!({"typed": "https://cdn.example.com/images/a", "a": "!", "b": "[a](u)", "c": "![a](u)", "d": ["`", "x"]});
    for component in [
        json!({"component": "Image", "url": {"path": "/typed"}}),
        json!({"component": "Image", "url": joined}),
        json!({"component": "Text", "text": joined}),
        json!({"component": "Text", "text": "![a](https://other.example)"}),
        json!({"component": "Text", "text": {"path": "/c"}}),
        json!({"component": "Text", "text": {"path": "/d"}}),
        json!({"component": "CheckBox", "label": "a", "value": true, "checks": opens}),
    ] {
        assert!(check(component.clone(), data.clone()).is_err(), "{component}");
    }
    check(json!({"component": "Text", "text": "Use `vec![1]`"}), data).unwrap();
}
