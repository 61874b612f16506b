//! What an expression can read. Each value is converted when first used, and its text is borrowed.

use std::collections::HashMap;
use std::sync::OnceLock;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelUInt};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use helix_a2ui::Click;
use helix_exchange::{Body, Caller, Exchange};
use serde_json::Value;

pub const VARIABLES: [&str; 3] = ["payload", "action", "caller"];

/// Prefixes of the variables behind `header()` and `property()`. No expression can spell them.
pub const HEADER: &str = "@header ";
pub const PROPERTY: &str = "@property ";

type Converted<'a> = Box<dyn Val + 'a>;

pub struct Inputs<'a> {
    exchange: &'a Exchange,
    body: &'a Body,
    payload: OnceLock<Converted<'a>>,
    action: OnceLock<Converted<'a>>,
    caller: OnceLock<Converted<'a>>,
    /// In the order of the exchange's properties.
    properties: OnceLock<Vec<OnceLock<Converted<'a>>>>,
}

impl<'a> Inputs<'a> {
    pub fn new(exchange: &'a Exchange, body: &'a Body) -> Self {
        let [payload, action, caller] = Default::default();
        Inputs { exchange, body, payload, action, caller, properties: OnceLock::new() }
    }

    /// The JSON that the expression has read.
    pub fn sources(&self) -> impl Iterator<Item = &'a Value> {
        let body = self.json().filter(|_| self.payload.get().or(self.action.get()).is_some());
        let properties = self.exchange.properties.values().zip(self.properties.get().into_iter().flatten());
        body.into_iter().chain(properties.filter_map(|(value, converted)| converted.get().map(|_| value)))
    }

    fn json(&self) -> Option<&'a Value> {
        match self.body {
            Body::Json(value) => Some(value),
            Body::Text(_) | Body::Parts(_) => None,
        }
    }

    fn payload(&self) -> Converted<'a> {
        self.json().map_or_else(|| Box::new(CelString::from(self.body.text())) as Converted<'a>, convert)
    }

    fn property(&self, name: &str) -> Option<&Converted<'a>> {
        let properties = &self.exchange.properties;
        let converted = self.properties.get_or_init(|| properties.keys().map(|_| OnceLock::new()).collect());
        let ((_, value), converted) = properties.iter().zip(converted).find(|((key, _), _)| *key == name)?;
        Some(converted.get_or_init(|| convert(value)))
    }
}

impl VariableResolver for Inputs<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        if let Some(name) = variable.strip_prefix(HEADER) {
            return Some(CowVal::owned(CelString::from(self.exchange.header(name)?)));
        }
        let value = match variable {
            "payload" => self.payload.get_or_init(|| self.payload()),
            "action" => self.action.get_or_init(|| self.json().and_then(Click::of).map_or_else(null, action)),
            "caller" => self.caller.get_or_init(|| self.exchange.scope.caller.as_ref().map_or_else(null, caller)),
            _ => self.property(variable.strip_prefix(PROPERTY)?)?,
        };
        Some(CowVal::Borrowed(value.as_ref()))
    }
}

fn action(click: Click<'_>) -> Converted<'_> {
    map([
        ("name", text(click.name)),
        ("surfaceId", text(click.surface_id.unwrap_or_default())),
        ("componentId", text(click.component_id.unwrap_or_default())),
        ("context", if click.context.is_null() { map([]) } else { convert(click.context) }),
    ])
}

fn caller(caller: &Caller) -> Converted<'_> {
    let claims = caller.claims.iter().map(|(name, value)| (name.as_str(), convert(value)));
    map([("subject", text(&caller.subject)), ("claims", map(claims))])
}

fn convert(value: &Value) -> Converted<'_> {
    match value {
        Value::Null => null(),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        // Signed where it fits, or `payload.qty + 1` would add an int to a uint and fail.
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => Box::new(CelInt::from(signed)),
            (None, Some(unsigned)) => Box::new(CelUInt::from(unsigned)),
            (None, None) => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Value::String(value) => text(value),
        Value::Array(items) => Box::new(CelList::from(items.iter().map(convert).collect::<Vec<_>>())),
        Value::Object(fields) => map(fields.iter().map(|(key, value)| (key.as_str(), convert(value)))),
    }
}

fn null<'a>() -> Converted<'a> {
    Box::new(CelNull)
}

fn text(text: &str) -> Converted<'_> {
    Box::new(CelString::from(text))
}

fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Converted<'a>)>) -> Converted<'a> {
    let fields: HashMap<_, _> = fields.into_iter().map(|(key, value)| (CelMapKey::from(key), value)).collect();
    Box::new(CelMap::from(fields))
}
