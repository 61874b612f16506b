//! Starlang scripts: a header that says what goes in and out, then a CEL expression.

use helix_exchange::{Body, Chunk, Code, Drawing, Exchange, Failure};

use super::output::Output;
use super::{Expression, builders};
use crate::settings::{Located, Mistake};

const SEPARATOR: &str = "---";
/// As many as a request may hold: JSON within a message's text was not counted when it came.
const MAX_INPUT_VALUES: usize = 500_000;

pub struct Transform {
    body: Expression,
    header: Header,
}

#[derive(Default)]
struct Header {
    /// None goes by the result's type.
    output: Option<Format>,
    /// None takes the body as it comes.
    input: Option<Format>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Surface,
    Json,
    Text,
}

impl Transform {
    pub fn compile(starlang: &Located<String>) -> Result<Self, Mistake> {
        let at = |index: usize| if starlang.line == 0 { 0 } else { starlang.line + index as u64 };
        // Comments become empty lines, so that mistakes keep their line numbers.
        let lines: Vec<_> =
            starlang.lines().map(|line| if line.trim_start().starts_with('#') { "" } else { line }).collect();
        let first = lines.iter().find_map(|line| line.split_whitespace().next());
        let mut header = Header::default();
        let mut start = 0;
        if matches!(first, Some("%sl" | "output" | "input" | SEPARATOR)) {
            let end = lines.iter().position(|line| line.trim() == SEPARATOR);
            let end =
                end.ok_or_else(|| starlang.mistake("put a line `---` between the script's header and its body"))?;
            for (index, line) in lines[..end].iter().enumerate() {
                header.read(line).map_err(|message| Mistake { line: at(index), message })?;
            }
            start = end + 1;
        }
        let body = Located { value: without_comments(starlang.lines().skip(start)), line: at(start) };
        if body.trim().is_empty() {
            return Err(starlang.mistake("the script has no body; write a CEL expression, such as `payload`"));
        }
        Ok(Transform { body: Expression::compile(&body)?, header })
    }

    pub fn apply(&self, exchange: &Exchange) -> Result<Chunk, Failure> {
        let converted = match (self.header.input, &exchange.body) {
            (Some(Format::Json), body @ (Body::Text(_) | Body::Parts(_))) => {
                Some(Body::Json(parse_input(&body.text()).map_err(|error| {
                    let message = format!("The script on line {} needs JSON as its input: {error}.", self.body.line);
                    Failure::new(Code::ExpressionError, message)
                })?))
            }
            (Some(Format::Text), Body::Json(value)) => Some(Body::Text(value.to_string())),
            _ => None,
        };
        self.body.run(exchange, converted.as_ref().unwrap_or(&exchange.body), |value, output| {
            let format = self.header.output.unwrap_or_else(|| match value {
                cel::Value::String(_) => Format::Text,
                _ if builders::holds_components(value) => Format::Surface,
                _ => Format::Json,
            });
            format.write(value, output)
        })
    }
}

fn parse_input(text: &str) -> anyhow::Result<serde_json::Value> {
    helix_sandbox::count_json_values(text.as_bytes(), MAX_INPUT_VALUES)?;
    Ok(serde_json::from_str(text)?)
}

/// Blanks each `#` line, except within a string of several lines, where it is a Markdown heading.
fn without_comments<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut in_string = false;
    let keep = |line: &'a str| {
        if !in_string && line.trim_start().starts_with('#') {
            return "";
        }
        in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        line
    };
    lines.map(keep).collect::<Vec<_>>().join("\n")
}

impl Header {
    fn read(&mut self, line: &str) -> Result<(), String> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["%sl", _] | ["input", "payload"] => {}
            ["output", format] => self.output = Some(Format::named(format)?),
            ["input", "payload", format] => match Format::named(format)? {
                Format::Surface => return Err("a script's input is application/json or text/plain".into()),
                format => self.input = Some(format),
            },
            _ => {
                return Err(format!(
                    "`{}` is not a header line; those are `%sl 2.0`, `output TYPE` and `input payload [TYPE]`",
                    line.trim()
                ));
            }
        }
        Ok(())
    }
}

impl Format {
    fn named(name: &str) -> Result<Format, String> {
        match name {
            "application/x.a2ui-surface" => Ok(Format::Surface),
            "application/json" | "json" => Ok(Format::Json),
            "text/plain" | "text" => Ok(Format::Text),
            _ => Err(format!("`{name}` is unknown; use application/x.a2ui-surface, application/json or text/plain")),
        }
    }

    fn write(self, value: &cel::Value, output: &mut Output<'_>) -> Result<Chunk, String> {
        Ok(match self {
            Format::Text => Chunk::Text(output.text(value)?),
            Format::Json => Chunk::Json(Box::new(output.json(value)?)),
            Format::Surface => Chunk::Drawing(Box::new(Drawing::Surface(builders::surface(value, output)?))),
        })
    }
}
