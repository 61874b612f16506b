//! Feeds the parsers written here mutations of good input. None may panic, and some have more to keep.
//!
//! The seeds are fixed. `FUZZ_ROUNDS` makes the search longer: `make fuzz`.

mod functions;
mod served;

use fastrand::Rng;
use serde_json::{Value, json};

const USUAL_ROUNDS: u64 = 2000;
const PIECES: [&str; 24] = [
    "\"",
    "\\",
    "\n",
    "\r",
    "\0",
    "é",
    "😀",
    "\u{feff}",
    "%",
    "%ff",
    "/",
    "..",
    "~",
    ":",
    "${",
    "}",
    "[",
    "](",
    "!",
    "`",
    "```",
    "-1",
    "---",
    "99999999999999999999",
];

fn mutate_text(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..8));
        let piece = match random.u8(..4) {
            0 => String::new(),
            1 => text[start..end].repeat(random.usize(2..40)),
            _ => random.choice(PIECES).unwrap().to_owned(),
        };
        text.replace_range(start..end, &piece);
    }
    text
}

/// Changes one value somewhere, so that the result is still JSON and gets past the syntax check.
fn mutate_json(value: &mut Value, random: &mut Rng) {
    let inside: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(inner) = random.choice(inside).filter(|_| random.u8(..8) > 0) {
        return mutate_json(inner, random);
    }
    *value = match (&*value, random.u8(..8)) {
        (Value::String(text), 0..5) => mutate_text(text, random).into(),
        (_, 0..6) => random.choice([json!(null), json!(-1), json!(1e99), json!(""), json!([]), json!({})]).unwrap(),
        (old, _) => json!([old, old]),
    };
}

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(USUAL_ROUNDS, |rounds| rounds.parse().unwrap())
}

/// An example that is JSON mostly stays so.
fn mutate(example: &str, random: &mut Rng) -> String {
    match serde_json::from_str::<Value>(example).ok().filter(|_| random.u8(..4) > 0) {
        Some(mut json) => {
            (0..random.usize(1..4)).for_each(|_| mutate_json(&mut json, random));
            json.to_string()
        }
        None => mutate_text(example, random),
    }
}
