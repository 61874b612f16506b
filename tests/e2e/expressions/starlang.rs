use helix_exchange::Chunk;
use helix_wasm_host::expression::Transform;
use serde_json::json;

use super::{transform, written};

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
    let failure = transform("input payload json\n---\npayload", json!("Sure!")).unwrap_err();
    assert!(failure.message.contains("needs JSON"), "{failure}");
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
