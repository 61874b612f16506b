//! A call's arguments: what the model wrote, and what the host binds to the caller.

use helix_exchange::Caller;
use serde_json::{Map, Value};

use super::config::Bindings;
use crate::settings::Text;

/// As many as a guest may put in one value.
const MAX_VALUES: usize = 100_000;

pub type Arguments = Map<String, Value>;

/// Reads what the model wrote. The error is for the model, to try again with.
pub fn parse(written: &str, schema: &Value) -> Result<Arguments, String> {
    let written = if written.trim().is_empty() { "{}" } else { written };
    // Past a guest's limits, a drawing would fail the whole run where the model could have tried again.
    helix_sandbox::count_json_values(written.as_bytes(), MAX_VALUES)
        .map_err(|error| format!("The arguments' JSON is refused: {error}."))?;
    let value = serde_json::from_str(written).map_err(|error| format!("The arguments are not valid JSON: {error}."))?;
    check(&value, schema, "arguments")?;
    match value {
        Value::Object(arguments) => Ok(arguments),
        _ => Err("The arguments must be a JSON object.".into()),
    }
}

/// Catches the slips that models make, before a user is asked to approve one: a missing field, a
/// wrong type, a value not on the list. The rest of the schema is the tool's to enforce.
fn check(value: &Value, schema: &Value, path: &str) -> Result<(), String> {
    let types = schema.get("type").map(|types| types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice));
    if types.is_some_and(|types| !types.iter().any(|name| has_type(value, name))) {
        return Err(format!("`{path}` must have the type {}.", schema["type"]));
    }
    if schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        return Err(format!("`{path}` must be one of {}.", schema["enum"]));
    }
    match value {
        Value::Object(fields) => {
            let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(missing) = required.find(|name| !fields.contains_key(*name)) {
                return Err(format!("`{path}.{missing}` is required."));
            }
            let mut known =
                fields.iter().filter_map(|(name, field)| Some((name, field, schema["properties"].get(name)?)));
            known.try_for_each(|(name, field, schema)| check(field, schema, &format!("{path}.{name}")))
        }
        Value::Array(items) if schema["items"].is_object() => {
            let path = format!("{path}[]");
            items.iter().try_for_each(|item| check(item, &schema["items"], &path))
        }
        _ => Ok(()),
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match name.as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("boolean") => value.is_boolean(),
        Some("null") => value.is_null(),
        _ => true,
    }
}

impl Bindings {
    /// Takes the bound arguments out of a schema, and gives those that it had.
    pub(super) fn hide(&self, schema: &mut Value) -> Vec<String> {
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| !name.as_str().is_some_and(|name| self.arguments.contains_key(name)));
        }
        let Some(Value::Object(properties)) = schema.get_mut("properties") else { return Vec::new() };
        self.arguments.keys().filter(|name| properties.shift_remove(*name).is_some()).cloned().collect()
    }

    /// Drops what the model wrote for a bound argument. Some parsers ignore case, so this does too.
    pub(super) fn strip(&self, arguments: &mut Arguments) {
        let bound: Vec<_> = self.arguments.keys().map(|name| name.to_uppercase()).collect();
        arguments.retain(|name, _| !bound.contains(&name.to_uppercase()));
    }

    pub(super) fn argument_values(&self, names: &[String], caller: Option<&Caller>) -> Result<Arguments, String> {
        names.iter().map(|name| Ok((name.clone(), claim(caller, &self.arguments[name])?))).collect()
    }

    pub(super) fn header_values(&self, caller: Option<&Caller>) -> Result<Vec<(String, String)>, String> {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.headers.iter().map(|(name, from)| Ok((name.clone(), text(claim(caller, from)?)))).collect()
    }
}

/// A claim's own name may hold dots, as a URL does, so it is tried before a path.
fn claim(caller: Option<&Caller>, name: &Text) -> Result<Value, String> {
    let name = name.as_str();
    let caller = caller.ok_or("This tool needs a signed-in user.")?;
    let nested = || {
        let mut path = name.split('.');
        let top = caller.claims.get(path.next()?)?;
        path.try_fold(top, |value, key| value.get(key))
    };
    let found = caller.claims.get(name).or_else(nested).filter(|value| !value.is_null()).cloned();
    let subject = || (name == "sub").then(|| caller.subject.clone().into());
    found.or_else(subject).ok_or_else(|| format!("This tool needs the claim `{name}`, which the user's sign-in lacks."))
}
