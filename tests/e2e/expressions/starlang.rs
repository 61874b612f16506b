use helix_exchange::Chunk;
use helix_wasm_host::expression::Transform;
use serde_json::json;

use super::{transform, written};
use crate::support::{Setup, new_thread, run_input, user};

#[test]
fn the_header_says_what_goes_in_and_out() {
    let json = |value| Chunk::Json(Box::new(value));
    let text = |text: &str| Chunk::Text(text.into());
    for (script, payload, expected) in [
        ("%sl 2.0\noutput application/json\ninput payload\n---\npayload", json!("hi"), json(json!("hi"))),
        ("%sl 2.0\r\noutput text/plain \r\n---\r\n# why\r\npayload\r\n", json!({"a": 1}), text(r#"{"a":1}"#)),
        ("# why\ninput payload application/json\n---\npayload.a", json!(r#"{"a": [1]}"#), json(json!([1]))),
        ("input payload text/plain\n---\npayload + '!'", json!([1]), text("[1]!")),
        ("payload + '!'", json!("hi"), text("hi!")),
        ("# why\n'''a\n# Title\n---\n'''\n# why", json!(""), text("a\n# Title\n---\n")),
    ] {
        assert_eq!(transform(script, payload).unwrap(), expected, "{script}");
    }
    for (payload, cause) in [
        ("Sure!".into(), "needs JSON"),
        ("[".repeat(65) + &"]".repeat(65), "more than 64 levels"),
        (json!(vec![0; 500_000]).to_string(), "more than 500000 values"),
    ] {
        let failure = transform("input payload json\n---\nsize(payload)", json!(payload)).unwrap_err();
        assert!(failure.message.contains(cause), "{failure}");
    }
}

#[test]
fn mistakes_have_their_own_line() {
    for (script, line, words) in [
        ("%sl 2.0\noutput application/xml\n---\n1", 11, "application/xml"),
        ("%sl 2.0\n\nvar x = 1\n---\n1", 12, "not a header line"),
        ("%sl 2.0\noutput json\npayload", 10, "`---`"),
        ("%sl 2.0\n---\n# nothing\n", 10, "no body"),
        ("%sl 2.0\n---\n# why\n1 +\nnope(2)", 14, "no function `nope`"),
    ] {
        let mistake = Transform::compile(&written(script)).err().unwrap();
        assert!(mistake.line == line && mistake.message.contains(words), "{script}: {mistake:?}");
    }
}

#[tokio::test]
async fn a_surface_too_deep_to_read_back_is_not_stored() {
    let step = r#"transform: { starlang: "input payload json\n---\nbuildA2UISurface(payload)" }"#;
    let yaml = format!("workflows: [{{ id: w, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [{step}] }}]");
    let (host, thread) = (Setup::new(&yaml).start().await, new_thread());
    let deep = (0..123).fold(json!(0), |inner, _| json!([inner]));
    let components = json!([{ "id": "root", "component": "Text", "text": deep }]);
    let first = host.run(&run_input(&thread, &[user("u1", components.to_string())])).await;
    let next = host.run(&run_input(&thread, &[user("u2", "1")])).await;
    assert_eq!(next.last()["type"], "RUN_FINISHED", "{}", next.last());
    assert_eq!(first.error().0, "expression_error");
}
