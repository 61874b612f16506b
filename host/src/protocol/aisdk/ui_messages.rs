//! A thread's history as the UI messages that its streams built.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helix_exchange::{Blob, File, Interrupt, Message, Part, Role, Source};
use serde::Serialize;
use serde_json::{Value, json};

use super::parts::{self, Origin, answer_id, input_of, origin, value_of};
use crate::protocol::uploads::reference_to;

#[derive(Serialize)]
pub struct UiMessage<'a> {
    id: Cow<'a, str>,
    role: Role,
    parts: Vec<UiPart<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<&'a Value>,
}

/// The parts that make up most of a long thread borrow their text.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum UiPart<'a> {
    StepStart,
    Text(Written<'a>),
    Reasoning(Written<'a>),
    #[serde(rename = "text")]
    Prompt {
        text: &'a str,
    },
    #[serde(untagged)]
    Other(Value),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    text: Cow<'a, str>,
    state: &'static str,
    provider_metadata: Origin<'a>,
}

/// `interrupts` are those that the last answer ended on.
pub fn of<'a>(messages: &'a [Arc<Message>], interrupts: &[Interrupt]) -> Vec<UiMessage<'a>> {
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
            let id = answer_id(&first.id).into();
            shown.push(UiMessage { id, role: Role::Assistant, parts: answer.parts, metadata: None });
        }
    }
    shown
}

fn prompt(message: &Message) -> UiMessage<'_> {
    UiMessage {
        id: Cow::from(&message.id),
        role: Role::User,
        parts: message.parts.iter().map(prompt_part).collect(),
        metadata: message.client_fields.as_ref().and_then(|fields| fields.get("metadata")),
    }
}

fn prompt_part(part: &Part) -> UiPart<'_> {
    let File { name, media_type, source } = match part {
        Part::Text(text) => return UiPart::Prompt { text },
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
    UiPart::Other(part)
}

#[derive(Default)]
struct Answer<'a> {
    parts: Vec<UiPart<'a>>,
    /// Where the calls that have no result are in `parts`.
    open_calls: HashMap<&'a str, usize>,
    in_step: bool,
}

impl<'a> Answer<'a> {
    fn add(&mut self, message: &'a Message) {
        let (id, text) = (&message.id, message.text());
        match message.role {
            Role::Assistant | Role::Reasoning if !text.is_empty() => {
                let kind = if message.role == Role::Assistant { UiPart::Text } else { UiPart::Reasoning };
                self.push(kind(Written { text, state: "done", provider_metadata: origin(id, None) }));
            }
            Role::Tool => self.add_result(message),
            _ => self.parts.extend(message.card.as_ref().map(|card| UiPart::Other(parts::card(id, card)))),
        }
        for call in &message.tool_calls {
            self.push(UiPart::Other(json!({
                "type": format!("tool-{}", call.name),
                "toolCallId": call.id,
                "state": "input-available",
                "input": input_of(&call.arguments),
                "callProviderMetadata": origin(id, call.provider_data.as_deref()),
            })));
            self.open_calls.insert(&call.id, self.parts.len() - 1);
        }
    }

    fn push(&mut self, part: UiPart<'a>) {
        if !std::mem::replace(&mut self.in_step, true) {
            self.parts.push(UiPart::StepStart);
        }
        self.parts.push(part);
    }

    fn add_result(&mut self, result: &Message) {
        let Some(place) = result.tool_call_id.as_deref().and_then(|id| self.open_calls.remove(id)) else { return };
        let UiPart::Other(part) = &mut self.parts[place] else { return };
        if result.is_error {
            (part["state"], part["errorText"]) = (json!("output-error"), json!(result.text()));
        } else {
            (part["state"], part["output"]) = (json!("output-available"), value_of(&result.text()));
        }
        part["providerExecuted"] = json!(true);
        self.in_step = !self.open_calls.is_empty();
    }

    fn ask(&mut self, interrupt: &Interrupt) {
        let place = interrupt.tool_call_id.as_deref().and_then(|id| self.open_calls.get(id));
        match place.map(|&place| &mut self.parts[place]) {
            Some(UiPart::Other(part)) => {
                (part["state"], part["approval"]) = (json!("approval-requested"), json!({ "id": interrupt.id }));
            }
            _ => self.parts.push(UiPart::Other(parts::question(interrupt))),
        }
    }
}
