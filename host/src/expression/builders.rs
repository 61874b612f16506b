//! The A2UI builders. A call only records its arguments, in a type that no data can imitate; the
//! components are made from the expression's result.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cel::extractors::Arguments;
use cel::objects::Opaque;
use cel::{Context, DeclarationError, ExecutionError, Value};
use helix_a2ui::{Align, Button, Card, Column, Event, Field, Form, Icon, IconName, Image, Node, Row, Surface, Text};
use serde::de::DeserializeOwned;

use super::output::Output;

/// Data takes a few hundred bytes of components for each value, so this keeps a surface within
/// a few times what the host would accept, and refuses a larger one before it is built.
const MAX_VALUES_SHOWN: usize = 20_000;

const SURFACE: &str = "buildA2UISurface";

pub struct Builder {
    pub name: &'static str,
    pub arguments: RangeInclusive<usize>,
    pub usage: &'static str,
    build: fn(&[Value], &mut Output<'_>) -> Result<Node, String>,
}

pub static BUILDERS: [Builder; 10] = [
    Builder {
        name: SURFACE,
        arguments: 1..=2,
        usage: "content[, surfaceId]",
        build: |given, out| node(&given[0], out),
    },
    Builder { name: "card", arguments: 1..=2, usage: "[title, ]content", build: card },
    Builder {
        name: "column",
        arguments: 1..=1,
        usage: "items",
        build: |given, out| Ok(Column::new(nodes(&given[0], out)?).into()),
    },
    Builder {
        name: "row",
        arguments: 1..=1,
        usage: "items",
        build: |given, out| Ok(Row::new(nodes(&given[0], out)?).align(Align::Center).into()),
    },
    Builder {
        name: "heading",
        arguments: 1..=1,
        usage: "text",
        build: |given, out| Ok(Text::heading(out.text(&given[0])?).into()),
    },
    Builder {
        name: "markdown",
        arguments: 1..=1,
        usage: "text",
        build: |given, out| Ok(Text::new(out.text(&given[0])?).into()),
    },
    Builder { name: "icon", arguments: 1..=1, usage: "name", build: icon },
    Builder { name: "image", arguments: 2..=2, usage: "url, description", build: image },
    Builder { name: "button", arguments: 2..=3, usage: "label, event[, context]", build: button },
    Builder { name: "form", arguments: 2..=3, usage: "event, fields[, buttonLabel]", build: form },
];

/// A call whose number of arguments was checked at load.
#[derive(Debug, PartialEq)]
struct Built {
    builder: usize,
    arguments: Arc<Vec<Value>>,
}

impl Eq for Built {}

impl Opaque for Built {
    fn runtime_type_name(&self) -> &str {
        "component"
    }
}

pub fn declare(root: &mut Context<'_, '_>) -> Result<(), DeclarationError> {
    BUILDERS.iter().enumerate().try_for_each(|(builder, Builder { name, .. })| {
        root.add_function(name, move |Arguments(arguments): Arguments| -> Result<Value, ExecutionError> {
            Ok(Value::Opaque(Arc::new(Built { builder, arguments })))
        })
    })
}

fn as_built(value: &Value) -> Option<&Built> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

pub fn is_built(value: &Value) -> bool {
    as_built(value).is_some()
}

/// Draws any value.
pub fn surface(value: &Value, out: &mut Output<'_>) -> Result<Surface, String> {
    if count_values(value) > MAX_VALUES_SHOWN {
        return Err(format!("a surface can show at most {MAX_VALUES_SHOWN} values"));
    }
    match as_built(value) {
        Some(built) if BUILDERS[built.builder].name == SURFACE => {
            let id = built.arguments.get(1).map(|id| out.text(id)).transpose()?;
            Ok(Surface { id, ..surface(&built.arguments[0], out)? })
        }
        _ if holds_components(value) => Ok(Surface::new(node(value, out)?)),
        _ => Ok(Surface::of_value(&out.json(value)?)),
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(count_values).sum(),
        Value::Map(map) => map.map.values().map(count_values).sum(),
        _ => as_built(value).map_or(0, |built| built.arguments.iter().map(count_values).sum()),
    }
}

pub fn holds_components(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(holds_components),
        Value::Map(map) => map.map.values().any(holds_components),
        _ => is_built(value),
    }
}

fn node(value: &Value, out: &mut Output<'_>) -> Result<Node, String> {
    match (value, as_built(value)) {
        (_, Some(built)) => (BUILDERS[built.builder].build)(&built.arguments, out),
        (Value::List(_), _) if holds_components(value) => Ok(Column::new(nodes(value, out)?).into()),
        (Value::Map(map), _) if holds_components(value) => {
            let fields = out.fields(map)?.into_iter();
            let rows = fields.map(|(label, value)| Ok(helix_a2ui::labelled(&label, node(value, out)?)));
            Ok(Column::new(rows.collect::<Result<Vec<_>, String>>()?).into())
        }
        _ => Ok(helix_a2ui::show(&out.json(value)?)),
    }
}

fn nodes(value: &Value, out: &mut Output<'_>) -> Result<Vec<Node>, String> {
    let items = if let Value::List(items) = value { items } else { std::slice::from_ref(value) };
    items.iter().map(|item| node(item, out)).collect()
}

fn parse<T: DeserializeOwned>(value: &Value, out: &mut Output<'_>, what: &str) -> Result<T, String> {
    serde_json::from_value(out.json(value)?).map_err(|error| format!("{what}: {:.300}", error.to_string()))
}

fn card(given: &[Value], out: &mut Output<'_>) -> Result<Node, String> {
    let content = match given {
        [title, content] => Column::new([Text::heading(out.text(title)?).into(), node(content, out)?]).into(),
        _ => node(&given[0], out)?,
    };
    Ok(Card::new(content).into())
}

fn icon(given: &[Value], out: &mut Output<'_>) -> Result<Node, String> {
    Ok(Icon::new(parse::<IconName>(&given[0], out, "the icon's name is wrong")?).into())
}

fn image(given: &[Value], out: &mut Output<'_>) -> Result<Node, String> {
    Ok(Image::new(out.text(&given[0])?).description(out.text(&given[1])?).into())
}

fn button(given: &[Value], out: &mut Output<'_>) -> Result<Node, String> {
    let mut event = Event::new(out.text(&given[1])?);
    if let Some(context) = given.get(2) {
        for (key, value) in parse::<serde_json::Map<_, _>>(context, out, "a button's context is wrong")? {
            // A renderer would take an object for a binding or a function call.
            if holds_object(&value) {
                return Err(format!(
                    "`{key:.80}` in a button's context is not a text, number, boolean or list of those"
                ));
            }
            event = event.context(key, value);
        }
    }
    Ok(Button::labelled(out.text(&given[0])?, event).into())
}

fn holds_object(value: &serde_json::Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.iter().any(holds_object))
}

fn form(given: &[Value], out: &mut Output<'_>) -> Result<Node, String> {
    let form = Form::new(out.text(&given[0])?, parse::<Vec<Field>>(&given[1], out, "a form's fields are wrong")?);
    Ok(match given.get(2) {
        Some(label) => form.button(out.text(label)?).into(),
        None => form.into(),
    })
}
