//! Turns a CEL value into JSON, within a size limit and with its keys in a stable order.

use std::collections::HashMap;

use serde_json::Value;

use super::builders;
use super::inputs::Inputs;

/// A result may be as large as the largest request, with room to spare for labels.
const MAX_RESULT_BYTES: usize = 16 << 20;

/// What a value is charged besides its text: its quotes, colon and comma.
const BYTES_PER_VALUE: usize = 4;

pub struct Output<'a> {
    written_keys: &'a [String],
    sources: Vec<&'a Value>,
    /// CEL's maps have no order. This restores the one in which the author or the input gave the keys.
    ranks: Option<HashMap<&'a str, usize>>,
    bytes: usize,
}

impl<'a> Output<'a> {
    pub fn new<'inputs: 'a>(written_keys: &'a [String], inputs: &Inputs<'inputs>) -> Self {
        Output { written_keys, sources: inputs.sources().collect(), ranks: None, bytes: 0 }
    }

    pub fn json(&mut self, value: &cel::Value) -> Result<Value, String> {
        self.spend(if let cel::Value::String(text) = value { text.len() } else { 0 })?;
        match value {
            cel::Value::List(items) => items.iter().map(|item| self.json(item)).collect(),
            cel::Value::Map(map) => {
                self.fields(map)?.into_iter().map(|(key, value)| Ok((key, self.json(value)?))).collect()
            }
            _ if builders::is_built(value) => {
                serde_json::to_value(builders::surface(value, self)?).map_err(|error| error.to_string())
            }
            _ => value.json().map_err(|_| format!("a {} cannot be written as JSON", value.type_of())),
        }
    }

    /// A text as it is, and any other value as JSON.
    pub fn text(&mut self, value: &cel::Value) -> Result<String, String> {
        Ok(match self.json(value)? {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    pub fn fields<'v>(&mut self, map: &'v cel::objects::Map) -> Result<Vec<(String, &'v cel::Value)>, String> {
        let mut fields: Vec<_> = map.map.iter().map(|(key, value)| (key.to_string(), value)).collect();
        self.spend(fields.iter().map(|(key, _)| key.len()).sum())?;
        let ranks = self.ranks.get_or_insert_with(|| {
            let mut ranks = HashMap::new();
            self.written_keys.iter().for_each(|key| rank(key, &mut ranks));
            self.sources.iter().for_each(|source| rank_keys(source, &mut ranks));
            ranks
        });
        fields.sort_by_cached_key(|(key, _)| ranks.get(key.as_str()).copied().ok_or_else(|| key.clone()));
        Ok(fields)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes += bytes + BYTES_PER_VALUE;
        if self.bytes > MAX_RESULT_BYTES {
            return Err(format!("its result is larger than {} MiB", MAX_RESULT_BYTES >> 20));
        }
        Ok(())
    }
}

fn rank<'a>(key: &'a str, ranks: &mut HashMap<&'a str, usize>) {
    let next = ranks.len();
    ranks.entry(key).or_insert(next);
}

fn rank_keys<'a>(value: &'a Value, ranks: &mut HashMap<&'a str, usize>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| rank_keys(item, ranks)),
        Value::Object(fields) => {
            fields.keys().for_each(|key| rank(key, ranks));
            fields.values().for_each(|field| rank_keys(field, ranks));
        }
        _ => {}
    }
}
