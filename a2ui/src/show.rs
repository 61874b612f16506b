//! A layout for data that comes with none.

use serde_json::Value;

use crate::{Align, Card, Column, Node, Row, Text, TextVariant, nodes};

/// An object as labelled rows, a list as a card or a line for each item, and the rest as plain text.
pub fn show(value: &Value) -> Node {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            Column::new(fields.iter().map(|(label, value)| labelled(label, show(value)))).into()
        }
        Value::Array(items) if !items.is_empty() => Column::new(
            items.iter().map(|item| if item.is_object() { Card::new(show(item)).into() } else { show(item) }),
        )
        .into(),
        Value::String(text) => Text::plain(text).into(),
        Value::Number(_) | Value::Bool(_) => Text::plain(value.to_string()).into(),
        Value::Null | Value::Object(_) | Value::Array(_) => Text::new("—").into(),
    }
}

/// A row with a label on the left.
pub fn labelled(label: &str, content: impl Into<Node>) -> Node {
    let label = Text::new(label).variant(TextVariant::Caption).weight(1.0);
    Row::new(nodes![label, content.into().weight(3.0)]).align(Align::Center).into()
}
