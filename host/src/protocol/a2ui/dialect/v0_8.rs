//! A2UI v0.8, which wraps every value, has other names for many properties, and has no functions.

use std::collections::HashSet;

use helix_a2ui::catalog::{Kind, Shape};
use helix_a2ui::{ROOT, pointer_segment};
use serde_json::{Map, Value, json};

use crate::surface::binding;

/// The v0.9 icons that v0.8 lacks.
const NEWER_ICONS: [&str; 11] = [
    "fastForward",
    "pause",
    "play",
    "rewind",
    "skipNext",
    "skipPrevious",
    "stop",
    "volumeDown",
    "volumeMute",
    "volumeOff",
    "volumeUp",
];

pub fn components(surface_id: &str, components: &[Value], catalog_id: Option<&str>, out: &mut Vec<Value>) {
    let ids = Ids::new(components);
    let components: Vec<_> = components.iter().map(|component| convert(component, &ids)).collect();
    out.push(json!({"surfaceUpdate": {"surfaceId": surface_id, "components": components}}));
    let mut begin = json!({"surfaceId": surface_id, "root": ids.safe(&ROOT.into())});
    if let Some(catalog_id) = catalog_id {
        begin["catalogId"] = catalog_id.into();
    }
    out.push(json!({"beginRendering": begin}));
}

/// A v0.8 renderer takes any string that equals an id for a child, so such ids get a suffix.
struct Ids<'a> {
    other_strings: HashSet<&'a str>,
}

impl<'a> Ids<'a> {
    fn new(components: &'a [Value]) -> Self {
        // The root outlives this list, so it also has to avoid the strings of later ones.
        let mut ids = Ids { other_strings: HashSet::from([ROOT]) };
        components.iter().for_each(|component| ids.collect(component));
        ids
    }

    fn collect(&mut self, value: &'a Value) {
        const NOT_SHOWN: [&str; 8] = ["id", "component", "child", "children", "trigger", "content", "action", "checks"];
        match value {
            Value::String(text) => _ = self.other_strings.insert(text),
            Value::Array(items) => items.iter().for_each(|item| self.collect(item)),
            Value::Object(fields) => {
                self.other_strings.extend(binding(&value["children"]));
                fields
                    .iter()
                    .filter(|(key, _)| !NOT_SHOWN.contains(&key.as_str()))
                    .for_each(|(_, field)| self.collect(field));
            }
            _ => {}
        }
    }

    fn safe(&self, id: &Value) -> Value {
        match id.as_str() {
            Some(id) if self.other_strings.contains(id) => format!("{id}:id").into(),
            _ => id.clone(),
        }
    }
}

fn convert(component: &Value, ids: &Ids<'_>) -> Value {
    let name = component["component"].as_str().unwrap_or_default();
    let kind = Kind::of(component);
    let mut properties = Map::new();
    for (key, value) in component.as_object().into_iter().flatten() {
        if matches!(key.as_str(), "id" | "component" | "weight" | "accessibility") {
            continue;
        }
        let value = match kind.and_then(|kind| kind.property(key)) {
            Some(property) => convert_value(value, property.shape, ids),
            None => value.clone(),
        };
        properties.extend(rename(name, key, value).map(|(key, value)| (key.to_owned(), value)));
    }
    if name == "ChoicePicker" && component["variant"] != "multipleSelection" {
        properties.insert("maxAllowedSelections".into(), 1.into());
    }
    let name = if name == "ChoicePicker" { "MultipleChoice" } else { name };
    let mut converted = json!({"id": ids.safe(&component["id"]), "component": {name: properties}});
    if let Some(weight) = component.get("weight") {
        converted["weight"] = weight.clone();
    }
    converted
}

/// None for what v0.8 cannot say.
fn rename<'a>(component: &str, key: &'a str, value: Value) -> Option<(&'a str, Value)> {
    let key = match (component, key) {
        (_, "checks" | "listStyle")
        | ("ChoicePicker", "label" | "variant" | "displayStyle" | "filterable")
        | ("DateTimeInput", "label" | "min" | "max") => return None,
        (_, "justify") if value == "stretch" => return None,
        ("Button", "variant") => return Some(("primary", (value == "primary").into())),
        ("Image", "fit") if value == "scaleDown" => return Some((key, "scale-down".into())),
        ("Icon", "name") => {
            let is_unknown = value.get("svgPath").is_some() || NEWER_ICONS.iter().any(|icon| value == *icon);
            return Some((key, wrap(&if is_unknown { "info".into() } else { value })));
        }
        ("Text" | "Image", "variant") => "usageHint",
        ("Image", "description") => "altText",
        (_, "justify") => "distribution",
        (_, "align") => "alignment",
        ("Tabs", "tabs") => "tabItems",
        ("Modal", "trigger") => "entryPointChild",
        ("Modal", "content") => "contentChild",
        ("TextField", "value") => "text",
        ("TextField", "variant") => "textFieldType",
        ("ChoicePicker", "value") => "selections",
        ("Slider", "min") => "minValue",
        ("Slider", "max") => "maxValue",
        _ => key,
    };
    Some((key, value))
}

fn convert_value(value: &Value, shape: Shape, ids: &Ids<'_>) -> Value {
    let each =
        |convert: &dyn Fn(&Value) -> Value| value.as_array().into_iter().flatten().map(convert).collect::<Value>();
    match shape {
        Shape::Literal(_) | Shape::Keyword(_) | Shape::Checks => value.clone(),
        Shape::Dynamic(_) => wrap(value),
        Shape::Child => ids.safe(value),
        Shape::Children if value.is_array() => json!({"explicitList": each(&|id| ids.safe(id))}),
        Shape::Children => {
            json!({"template": {"componentId": ids.safe(&value["componentId"]), "dataBinding": value["path"]}})
        }
        Shape::Tabs => each(&|tab| json!({"title": wrap(&tab["title"]), "child": ids.safe(&tab["child"])})),
        Shape::Choices => each(&|choice| json!({"label": wrap(&choice["label"]), "value": choice["value"]})),
        // A function call becomes an action of the same name, for the application to carry out.
        Shape::OnClick => match value.get("functionCall") {
            Some(call) => action(&call["call"], &call["args"]),
            None => action(&value["event"]["name"], &value["event"]["context"]),
        },
    }
}

fn action(name: &Value, context: &Value) -> Value {
    let entry = |(key, value): (&String, &Value)| {
        let value = if value.is_array() { wrap(&value.to_string().into()) } else { wrap(value) };
        json!({"key": key, "value": value})
    };
    json!({"name": name, "context": context.as_object().into_iter().flatten().map(entry).collect::<Value>()})
}

fn wrap(value: &Value) -> Value {
    match value {
        Value::Number(_) => json!({"literalNumber": value}),
        Value::Bool(_) => json!({"literalBoolean": value}),
        Value::Array(_) => json!({"literalArray": value}),
        // With no functions, the value shows unformatted.
        Value::Object(fields) if fields.contains_key("call") => wrap(&value["args"]["value"]),
        Value::Object(_) => value.clone(),
        Value::String(_) | Value::Null => json!({"literalString": value.as_str().unwrap_or_default()}),
    }
}

/// A message holds two levels of a map, so deeper ones follow in messages of their own.
pub fn data(surface_id: &str, path: &str, value: &Value, out: &mut Vec<Value>) {
    let update = |contents: Vec<Value>| json!({"dataModelUpdate": {"surfaceId": surface_id, "path": path, "contents": contents}});
    let Some(fields) = as_map(value) else { return out.push(update(scalar(".", value).into_iter().collect())) };
    let mut deeper = Vec::new();
    let contents = fields.iter().filter_map(|(key, value)| {
        let Some(inner) = as_map(value) else { return scalar(key, value) };
        if inner.iter().any(|(_, value)| is_map(value)) {
            deeper.push((key, value));
        }
        Some(json!({"key": key, "valueMap": inner.iter().filter_map(|(key, value)| scalar(key, value)).collect::<Value>()}))
    });
    out.push(update(contents.collect()));
    for (key, value) in deeper {
        data(surface_id, &format!("{}/{}", path.trim_end_matches('/'), pointer_segment(key)), value, out);
    }
}

/// There are no lists: one that holds more than scalars becomes a map by index.
fn is_map(value: &Value) -> bool {
    value.is_object()
        || value.as_array().is_some_and(|items| items.iter().any(|item| item.is_object() || item.is_array()))
}

fn as_map(value: &Value) -> Option<Vec<(String, &Value)>> {
    match value {
        Value::Object(fields) => Some(fields.iter().map(|(key, value)| (key.clone(), value)).collect()),
        Value::Array(items) if is_map(value) => {
            Some(items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect())
        }
        _ => None,
    }
}

/// Renderers parse a string that looks like JSON. A list of scalars relies on that; a text must avoid it.
fn scalar(key: &str, value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(_) => json!({"key": key, "valueBoolean": value}),
        Value::Number(_) => json!({"key": key, "valueNumber": value}),
        Value::String(text) if text.trim_start().starts_with(['{', '[']) && text.trim_end().ends_with(['}', ']']) => {
            json!({"key": key, "valueString": format!("{text}\u{200b}")})
        }
        Value::String(_) => json!({"key": key, "valueString": value}),
        Value::Array(items) if !items.is_empty() && !is_map(value) => {
            json!({"key": key, "valueString": value.to_string()})
        }
        _ => return None,
    })
}
