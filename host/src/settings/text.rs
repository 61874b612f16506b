//! YAML values that know their line, and `${NAME}` in them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_saphyr::Spanned;

/// Something wrong in the YAML. The message says what to do; the caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    /// Counted from 1; 0 where no line is to blame.
    pub line: u64,
    pub message: String,
}

/// A value with the line that it was written on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub line: u64,
}

impl<T> Located<T> {
    /// A value that came from no file.
    pub fn unwritten(value: T) -> Self {
        Located { value, line: 0 }
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { line: self.line, message: message.into() }
    }
}

impl<T> std::ops::Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: std::fmt::Display> std::fmt::Display for Located<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(formatter)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Located { value, line: defined.line() })
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// A string setting: `${NAME}` and `${NAME:-default}` are filled in from the environment, and
/// `$${NAME}` stays `${NAME}`.
pub type Text = Located<Expanded<String>>;

impl Text {
    pub fn literal(text: impl Into<String>) -> Self {
        Located::unwritten(Expanded(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.value.0
    }
}

/// A string, or JSON holding strings, with the environment filled in.
#[derive(Clone, Debug, Default, PartialEq, JsonSchema)]
#[schemars(inline, transparent)]
pub struct Expanded<T>(pub T);

impl<T: std::fmt::Display> std::fmt::Display for Expanded<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<'de> Deserialize<'de> for Expanded<String> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expand(&String::deserialize(deserializer)?).map(Expanded).map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Expanded<Value> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        expand_within(&mut value).map_err(de::Error::custom)?;
        Ok(Expanded(value))
    }
}

fn expand_within(value: &mut Value) -> Result<(), String> {
    match value {
        Value::String(text) => expand(text).map(|expanded| *text = expanded),
        Value::Array(items) => items.iter_mut().try_for_each(expand_within),
        Value::Object(fields) => fields.values_mut().try_for_each(expand_within),
        _ => Ok(()),
    }
}

fn expand(text: &str) -> Result<String, String> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\$?)\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}").expect("a fixed pattern"));
    let mut unset = None;
    let expanded = REFERENCE.replace_all(text, |found: &regex::Captures<'_>| {
        if !found[1].is_empty() {
            return found[0][1..].to_owned();
        }
        match (std::env::var(&found[2]), found.get(3)) {
            (Ok(value), default) if !value.is_empty() || default.is_none() => value,
            (_, Some(default)) => default.as_str().to_owned(),
            (_, None) => unset.get_or_insert(found[2].to_owned()).clone(),
        }
    });
    match unset {
        None => Ok(expanded.into_owned()),
        Some(name) => Err(format!(
            "the environment variable {name} is not set; set it, give a default as `${{{name}:-value}}`, \
             or write `$${{{name}}}` for the text itself"
        )),
    }
}
