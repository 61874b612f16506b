//! The tools that the host itself provides.

use helix_a2ui::pointer_segment;
use helix_exchange::{Chunk, Drawing, Exchange, Tool, names};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::config::Builtin;
use crate::surface::{MediaPolicy, drawing_tool, surface_from_model};

impl Builtin {
    pub(super) fn name(self) -> &'static str {
        match self {
            Builtin::Draw => "draw_surface",
            Builtin::State => "update_state",
        }
    }

    pub(super) fn describe(self, media: &MediaPolicy) -> Tool {
        match self {
            Builtin::Draw => drawing_tool(self.name(), media),
            Builtin::State => {
                let changes = json!({
                    "type": "object",
                    "additionalProperties": true,
                    "description": "Top-level keys, each with its whole new value. Other keys stay as they are.",
                });
                Tool {
                    name: self.name().to_owned(),
                    description: "Changes the state shared with the user's app.".to_owned(),
                    parameters: json!({ "type": "object", "properties": { "changes": changes }, "required": ["changes"] }),
                }
            }
        }
    }
}

/// The error lists the mistakes, for the model to correct.
pub fn draw(arguments: Arguments, media: &MediaPolicy) -> Result<Chunk, String> {
    let surface = surface_from_model(&Value::Object(arguments), media)?;
    Ok(Chunk::Drawing(Box::new(Drawing::Surface(surface))))
}

/// Only whole top-level keys are set: such a patch applies whatever else the run has changed.
pub fn change_state(arguments: Arguments, exchange: &Exchange) -> Result<Chunk, String> {
    if exchange.header(names::AGUI_STATE).is_some_and(|state| !state.starts_with('{') && state != "null") {
        return Err("The app's state is not an object, so it has no keys to set.".into());
    }
    let changes = arguments.get("changes").and_then(Value::as_object).into_iter().flatten();
    let add = |(key, value): (&String, _)| json!({ "op": "add", "path": format!("/{}", pointer_segment(key)), "value": value });
    serde_json::from_value(changes.map(add).collect()).map(Chunk::StatePatch).map_err(|error| error.to_string())
}
