//! Checks a surface against the basic catalog. The mistakes are worded for whoever drew it.

use std::collections::HashMap;

use helix_a2ui::catalog::{Kind, Scalar, Shape};
use helix_a2ui::{ROOT, Surface};
use serde_json::Value;

use super::tree::{binding, child_ids};

/// More would only repeat the same slip, in a log or in a model's context.
pub const MAX_MISTAKES: usize = 10;

/// Renderers give up at about this depth.
const MAX_DEPTH: usize = 50;

pub fn mistakes(surface: &Surface) -> Vec<String> {
    let mut found = Vec::new();
    let mut by_id = HashMap::new();
    for (index, component) in surface.components.iter().enumerate() {
        match component["id"].as_str() {
            None => found.push(format!("component {index} is not an object with a text `id`")),
            Some(id) if by_id.insert(id, component).is_some() => {
                found.push(format!("two components have the id `{id:.80}`"))
            }
            Some(_) => {}
        }
    }
    if !by_id.contains_key(ROOT) {
        found.push("there is no component with the id `root`".into());
    }
    for component in &surface.components {
        let Some(id) = component["id"].as_str() else { continue };
        let missing = child_ids(component).filter(|child| !by_id.contains_key(child));
        let missing = missing.map(|child| format!("its child `{child:.80}` is not in the list"));
        found
            .extend(component_mistakes(component).into_iter().chain(missing).map(|each| format!("`{id:.80}`: {each}")));
    }
    if height(ROOT, &by_id, &mut HashMap::new(), 0).is_none() {
        found.push(format!("a component contains itself, or they nest more than {MAX_DEPTH} deep"));
    }
    if !(surface.data.is_null() || surface.data.is_object()) {
        found.push("`data` must be an object".into());
    }
    found.truncate(MAX_MISTAKES);
    found
}

/// None for a tree that is too deep, as any cycle is.
fn height<'a>(
    id: &'a str,
    by_id: &HashMap<&str, &'a Value>,
    known: &mut HashMap<&'a str, usize>,
    depth: usize,
) -> Option<usize> {
    if depth > MAX_DEPTH {
        return None;
    }
    if !known.contains_key(id) {
        let mut children = by_id.get(id).into_iter().flat_map(|component| child_ids(component));
        let tallest =
            children.try_fold(0, |tallest, child| Some(height(child, by_id, known, depth + 1)?.max(tallest)))?;
        known.insert(id, tallest + 1);
    }
    known.get(id).copied().filter(|height| depth + height <= MAX_DEPTH)
}

fn component_mistakes(component: &Value) -> Vec<String> {
    let Some(kind) = Kind::of(component) else {
        return vec!["`component` must name a type in the basic catalog, such as \"Text\"".into()];
    };
    let missing = kind.properties.iter().filter(|property| property.required && component.get(property.name).is_none());
    let missing = missing.map(|property| format!("a {} needs `{}`", kind.name, property.name));
    let wrong = component.as_object().into_iter().flatten().filter_map(|(name, value)| {
        let shape = match (name.as_str(), kind.property(name)) {
            ("id" | "component", _) => return None,
            ("accessibility", _) if value.is_object() => return None,
            ("name", Some(_)) if binding(value).is_some() || value["svgPath"].is_string() => return None,
            ("weight", _) => Shape::Literal(Scalar::Number),
            (_, Some(property)) => property.shape,
            (_, None) => return Some(format!("a {} has no property `{name:.80}`", kind.name)),
        };
        (!fits(value, shape)).then(|| format!("`{name}` must be {}", describe(shape)))
    });
    missing.chain(wrong).collect()
}

fn fits(value: &Value, shape: Shape) -> bool {
    const TEXT: Shape = Shape::Literal(Scalar::Text);
    const LABEL: Shape = Shape::Dynamic(Scalar::Text);
    let list_of = |fields: &[(&str, Shape)]| value.as_array().is_some_and(|all| all.iter().all(|one| has(one, fields)));
    match shape {
        Shape::Literal(Scalar::Text) | Shape::Child => value.is_string(),
        Shape::Literal(Scalar::Number) => value.is_number(),
        Shape::Literal(Scalar::Boolean) => value.is_boolean(),
        Shape::Literal(Scalar::TextList) => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        Shape::Dynamic(scalar) => {
            fits(value, Shape::Literal(scalar)) || has(value, &[("path", TEXT)]) || is_call(value)
        }
        Shape::Keyword(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        Shape::Children => {
            fits(value, Shape::Literal(Scalar::TextList)) || has(value, &[("componentId", TEXT), ("path", TEXT)])
        }
        Shape::Tabs => value.get(0).is_some() && list_of(&[("title", LABEL), ("child", TEXT)]),
        Shape::Choices => list_of(&[("label", LABEL), ("value", TEXT)]),
        Shape::Checks => list_of(&[("condition", Shape::Dynamic(Scalar::Boolean)), ("message", TEXT)]),
        Shape::OnClick => field_count(value) == 1 && (is_event(&value["event"]) || is_call(&value["functionCall"])),
    }
}

fn field_count(value: &Value) -> usize {
    value.as_object().map_or(0, |fields| fields.len())
}

/// Whether the value is an object with these fields and no others.
fn has(value: &Value, fields: &[(&str, Shape)]) -> bool {
    field_count(value) == fields.len() && fields.iter().all(|(name, shape)| fits(&value[name], *shape))
}

fn is_call(value: &Value) -> bool {
    let needs: &[&str] = match value["call"].as_str().unwrap_or_default() {
        "required" | "length" | "numeric" | "email" | "not" | "formatString" | "formatNumber" => &["value"],
        "regex" => &["value", "pattern"],
        "formatCurrency" => &["value", "currency"],
        "formatDate" => &["value", "format"],
        "pluralize" => &["value", "other"],
        "and" | "or" => &["values"],
        "openUrl" => &["url"],
        _ => return false,
    };
    field_count(value) == 2 + usize::from(value["returnType"].is_string())
        && needs.iter().all(|name| !value["args"][name].is_null())
}

fn is_event(event: &Value) -> bool {
    let context = event["context"].as_object();
    let is_sendable = |value: &Value| match value {
        Value::Object(_) => fits(value, Shape::Dynamic(Scalar::Text)),
        other => !other.is_null(),
    };
    event["name"].is_string()
        && field_count(event) == 1 + usize::from(context.is_some())
        && context.into_iter().flatten().all(|(_, value)| is_sendable(value))
}

/// A shape in the short notation that a model is given.
pub fn describe(shape: Shape) -> String {
    match shape {
        Shape::Literal(Scalar::Text) => "string".into(),
        Shape::Literal(Scalar::Number) => "number".into(),
        Shape::Literal(Scalar::Boolean) => "boolean".into(),
        Shape::Literal(Scalar::TextList) => "[string]".into(),
        Shape::Dynamic(scalar) => format!("{}|{{path}}", describe(Shape::Literal(scalar))),
        Shape::Keyword(words) => words.join("|"),
        Shape::Child => "id".into(),
        Shape::Children => "[id]|{componentId,path}".into(),
        Shape::Tabs => "[{title,child:id}]".into(),
        Shape::Choices => "[{label,value:string}]".into(),
        Shape::OnClick => "{event:{name,context?:{key:string|number|boolean|{path}}}}".into(),
        Shape::Checks => "[{condition:{call:required|email,args:{value:{path}}},message}]".into(),
    }
}
