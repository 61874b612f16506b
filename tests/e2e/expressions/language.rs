use std::sync::Arc;

use helix_exchange::{Body, Caller, Code, Exchange, Failure};
use helix_wasm_host::expression::Expression;
use serde_json::{Value, json};

use super::{exchange, scope, written};

fn evaluate_on(source: &str, exchange: &Exchange) -> Result<Value, Failure> {
    Expression::compile(&written(source)).unwrap_or_else(|mistake| panic!("{source}: {mistake}")).evaluate(exchange)
}

fn evaluate(source: &str, payload: Value) -> Result<Value, Failure> {
    evaluate_on(source, &exchange(payload))
}

#[test]
fn computes_with_the_payload() {
    let order = json!({"qty": 2, "price": 1.5, "tags": ["b", "a"], "name": " Ada ", "none": null});
    for (source, expected) in [
        ("payload.qty + 1", json!(3)),
        ("double(payload.qty) * payload.price", json!(3.0)),
        ("payload.qty > 1.5 && payload.price < 2", json!(true)),
        ("payload.tags.sort().join('-').upperAscii()", json!("A-B")),
        ("payload.tags.filter(tag, tag != 'a').map(tag, tag + '!')", json!(["b!"])),
        ("payload.name.trim().matches('^A.a$')", json!(true)),
        ("has(payload.note) ? payload.note : payload.?note.orValue('none')", json!("none")),
        ("cel.bind(twice, payload.qty * 2, math.greatest(twice, 3))", json!(4)),
        ("[2, 'a', 2, {'x': 1, 'y': 2}, {'y': 2, 'x': 1}].distinct()", json!([2, "a", {"x": 1, "y": 2}])),
        ("math.round(payload.price)", json!(2.0)),
        ("type(payload) == map && payload.none == null", json!(true)),
        ("payload", order.clone()),
    ] {
        assert_eq!(evaluate(source, order.clone()).unwrap(), expected, "{source}");
    }
    assert_eq!(evaluate("payload.contains('ß') ? size(payload) : 0", json!("ß")).unwrap(), 1);
}

#[test]
fn reads_headers_properties_and_the_caller_but_not_the_token() {
    let source = "[header('Tier'), header('Other'), property('cart'), property('other'), caller, action]";
    assert_eq!(evaluate(source, json!("")).unwrap(), json!(["", "", null, null, null, null]));

    let mut scope = scope();
    let claims = json!({"role": "admin"}).as_object().unwrap().clone();
    scope.caller = Some(Caller { owner: "o".into(), subject: "ada".into(), claims, token: Some("secret".into()) });
    let mut exchange = Exchange::new(Body::Text(String::new()), Arc::new(scope));
    exchange.headers.insert("Tier".into(), "gold".into());
    exchange.properties.insert("cart".into(), json!({"items": 2}));
    let caller = json!({"subject": "ada", "claims": {"role": "admin"}});
    assert_eq!(evaluate_on(source, &exchange).unwrap(), json!(["gold", "", {"items": 2}, null, caller, null]));
}

#[test]
fn an_action_reads_the_same_in_every_envelope() {
    let click = json!({"name": "buy", "surfaceId": "main", "sourceComponentId": "b", "context": {"qty": 2}});
    for body in [json!({"userAction": click}), json!({"version": "v0.9", "action": click}), click.clone()] {
        let read = evaluate("[action.name, action.surfaceId, action.componentId, action.context.qty + 1]", body);
        assert_eq!(read.unwrap(), json!(["buy", "main", "b", 3]));
    }
    assert_eq!(evaluate("action", json!({"name": "Ada"})).unwrap(), Value::Null);
}

#[test]
fn keys_keep_their_order() {
    let result = evaluate("{'z': 1, 'm': payload, 'a': 3}", json!({"y": 1, "b": 2, "x": 3, "c": 4})).unwrap();
    assert_eq!(result.to_string(), r#"{"z":1,"m":{"y":1,"b":2,"x":3,"c":4},"a":3}"#);
}

#[test]
fn mistakes_are_found_at_load_with_their_line() {
    for (source, line, words) in [
        ("payload ==", 10, "not a valid CEL"),
        ("1 +\n2 +\n", 11, "not a valid CEL"),
        ("1 +\n2 ) 3\n+ 4", 11, "not a valid CEL"),
        ("", 10, "not a valid CEL"),
        ("'日本語日本語日本語' +\n'b' +\nbody", 12, "no variable `body`"),
        ("'日本語日本語日本語' + body +\n'b' +\n'c'", 10, "no variable `body`"),
        ("[1].map(x, x) +\n[x]", 11, "no variable `x`"),
        ("false &&\nheaders('A') == ''", 11, "no function `headers`"),
        ("true &&\npayload.matches('(')", 11, "unclosed group"),
        ("payload.shout()", 10, "no function `shout`"),
        ("header()", 10, "`header(name)`"),
        ("payload.card()", 10, "`card([title, ]content)`"),
        ("Order{id: 1}", 10, "no type `Order`"),
    ] {
        let mistake = Expression::compile(&written(source)).err().unwrap_or_else(|| panic!("{source} compiled"));
        assert!(mistake.line == line && mistake.message.contains(words), "{source}: {mistake:?}");
    }
}

#[test]
fn failures_name_the_cause_and_quote_no_value() {
    for (source, words) in [
        ("payload.missing", "no key `missing`"),
        ("payload.pin + 1", "string"),
        ("payload.pin < 1", "string"),
        ("int(payload.pin)", "`int`"),
        ("1 / 0", "divides by zero"),
        ("[payload.pin][1]", "past the end"),
    ] {
        let failure = evaluate(source, json!({"pin": "s3cret"})).unwrap_err();
        assert_eq!(failure.code, Code::ExpressionError);
        assert!(failure.message.contains("line 10") && failure.message.contains(words), "{source}: {failure}");
        assert!(!failure.message.contains("s3cret"), "{failure}");
    }
    let failure = Expression::compile(&written("payload")).unwrap().is_true(&exchange(json!("true"))).unwrap_err();
    assert!(failure.message.contains("true or false"), "{failure}");
}

#[test]
fn loops_and_results_are_bounded() {
    let numbers = |count| (0..count).collect::<Value>();
    assert_eq!(evaluate("size(payload.map(n, n + 1))", numbers(20_000)).unwrap(), 20_000);
    assert_eq!(evaluate("size(payload.distinct())", numbers(100_000)).unwrap(), 100_000);
    let nested = evaluate("payload.all(a, payload.all(b, true))", numbers(1000)).unwrap_err();
    assert!(nested.message.contains("100000 iterations"), "{nested}");
    let large = evaluate("[payload, payload, payload]", "x".repeat(6 << 20).into()).unwrap_err();
    assert!(large.message.contains("16 MiB"), "{large}");
    let slow = evaluate("payload.all(n, size(payload + payload) > 0)", numbers(90_000)).unwrap_err();
    assert!(slow.message.contains("processor time"), "{slow}");
}
