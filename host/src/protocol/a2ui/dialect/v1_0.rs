//! A2UI v1.0, which marks its own keys with `@`, is strict about ids, and has dropped a few properties.

use serde_json::{Map, Value, json};

use crate::surface::identifier;

pub const BASIC_CATALOG: &str = "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json";

pub fn component(component: &Value) -> Value {
    let mut converted = Map::new();
    for (name, value) in component.as_object().into_iter().flatten() {
        match name.as_str() {
            "listStyle" | "validationRegexp" => None,
            "checks" | "accessibility" => converted.insert(format!("@{name}"), mark(value)),
            "id" | "child" | "children" | "trigger" | "content" => converted.insert(name.clone(), ids(value)),
            _ => converted.insert(name.clone(), mark(value)),
        };
    }
    let heading_level = component["variant"].as_str().and_then(|variant| variant.strip_prefix('h')?.parse::<u8>().ok());
    if let Some(level) = heading_level {
        converted.shift_remove("variant");
        if let Some(Value::String(text)) = converted.get_mut("text") {
            *text = format!("{} {}", "#".repeat(level.into()), helix_a2ui::escape_markdown(text));
        }
    }
    if component["component"] == "TextField" {
        converted.entry("value").or_insert("".into());
    }
    converted.into()
}

/// Rewrites an id, a list of them, or a template, whose `path` is not a binding.
fn ids(value: &Value) -> Value {
    match value {
        Value::String(id) => identifier(id).into(),
        Value::Array(list) => list.iter().map(ids).collect(),
        template => json!({"componentId": template["componentId"].as_str().map(identifier), "path": template["path"]}),
    }
}

/// Rewrites the bindings and function calls within a value.
fn mark(value: &Value) -> Value {
    let Value::Object(fields) = value else {
        return value.as_array().map_or_else(|| value.clone(), |items| items.iter().map(mark).collect());
    };
    let is_call = value["call"].is_string();
    let field = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("returnType", _) if is_call => None,
        ("child", _) => Some((key.clone(), ids(value))),
        ("path" | "call", Value::String(_)) => Some((format!("@{key}"), value.clone())),
        // The keys of a context are the author's own, even one named `path`.
        ("context", Value::Object(context)) => {
            Some((key.clone(), context.iter().map(|(key, value)| (key, mark(value))).collect()))
        }
        _ => Some((key.clone(), mark(value))),
    };
    fields.iter().filter_map(field).collect()
}
