//! A thread's history as the UI messages that its streams built.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use helix_exchange::{Blob, File, Interrupt, Message, Part, Role, Source};
use serde_json::{Value, json};

use super::parts::{self, answer_id, input_of, origin, value_of};
use crate::protocol::uploads::reference_to;

/// `interrupts` are those that the last answer ended on.
pub fn of(messages: &[Message], interrupts: &[Interrupt]) -> Vec<Value> {
    let mut shown = Vec::new();
    let mut turns = messages.chunk_by(|_, next| next.role != Role::User).peekable();
    while let Some(turn) = turns.next() {
        let (first, mut answer) = (&turn[0], Answer::default());
        shown.extend((first.role == Role::User).then(|| prompt(first)));
        turn.iter().for_each(|message| answer.add(message));
        if turns.peek().is_none() {
            interrupts.iter().for_each(|interrupt| answer.ask(interrupt));
        }
        if !answer.parts.is_empty() {
            shown.push(ui_message(&answer_id(&first.id), Role::Assistant, answer.parts));
        }
    }
    shown
}

fn ui_message(id: &str, role: Role, parts: Vec<Value>) -> Value {
    let mut message = json!({ "id": id, "role": role });
    message["parts"] = parts.into();
    message
}

fn prompt(message: &Message) -> Value {
    let mut prompt = ui_message(&message.id, Role::User, message.parts.iter().map(prompt_part).collect());
    if let Some(metadata) = message.client_fields.as_ref().and_then(|fields| fields.get("metadata")) {
        prompt["metadata"] = metadata.clone();
    }
    prompt
}

fn prompt_part(part: &Part) -> Value {
    let File { name, media_type, source } = match part {
        Part::Text(text) => return json!({ "type": "text", "text": text }),
        Part::File(file) => file,
    };
    let mut part = json!({ "type": "file", "mediaType": media_type });
    part["url"] = Value::String(match source {
        Source::Blob(Blob { bytes: Some(bytes), .. }) => {
            // A comma would end the URL's header.
            let media_type = media_type.split([';', ',']).next().unwrap_or_default();
            format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
        }
        Source::Blob(blob) => reference_to(blob),
        Source::Url(url) | Source::Handle(url) => url.clone(),
    });
    if let Some(name) = name {
        part["filename"] = json!(name);
    }
    part
}

#[derive(Default)]
struct Answer<'a> {
    parts: Vec<Value>,
    /// Where the calls that have no result are in `parts`.
    open_calls: HashMap<&'a str, usize>,
    in_step: bool,
}

impl<'a> Answer<'a> {
    fn add(&mut self, message: &'a Message) {
        let (id, text) = (&message.id, message.text());
        match message.role {
            Role::Assistant | Role::Reasoning if !text.is_empty() => {
                let kind = if message.role == Role::Assistant { "text" } else { "reasoning" };
                self.push(json!({ "type": kind, "text": text, "state": "done", "providerMetadata": origin(id, None) }));
            }
            Role::Tool => self.add_result(message),
            _ => self.parts.extend(message.card.as_ref().map(|card| parts::card(id, card))),
        }
        for call in &message.tool_calls {
            self.push(json!({
                "type": format!("tool-{}", call.name),
                "toolCallId": call.id,
                "state": "input-available",
                "input": input_of(&call.arguments),
                "callProviderMetadata": origin(id, call.provider_data.as_deref()),
            }));
            self.open_calls.insert(&call.id, self.parts.len() - 1);
        }
    }

    fn push(&mut self, part: Value) {
        if !std::mem::replace(&mut self.in_step, true) {
            self.parts.push(json!({ "type": "step-start" }));
        }
        self.parts.push(part);
    }

    fn add_result(&mut self, result: &Message) {
        let Some(place) = result.tool_call_id.as_deref().and_then(|id| self.open_calls.remove(id)) else { return };
        let part = &mut self.parts[place];
        if result.is_error {
            (part["state"], part["errorText"]) = (json!("output-error"), json!(result.text()));
        } else {
            (part["state"], part["output"]) = (json!("output-available"), value_of(&result.text()));
        }
        part["providerExecuted"] = json!(true);
        self.in_step = !self.open_calls.is_empty();
    }

    fn ask(&mut self, interrupt: &Interrupt) {
        match interrupt.tool_call_id.as_deref().and_then(|id| self.open_calls.get(id)) {
            Some(&place) => {
                let part = &mut self.parts[place];
                (part["state"], part["approval"]) = (json!("approval-requested"), json!({ "id": interrupt.id }));
            }
            None => self.parts.push(parts::question(interrupt)),
        }
    }
}
