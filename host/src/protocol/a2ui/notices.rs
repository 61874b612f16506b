//! What the host itself draws below an answer: an error, or a question to approve.

use helix_a2ui::{
    Align, Button, ButtonVariant, Card, Click, Column, Event, Icon, IconName, Node, Row, Text, TextVariant, nodes,
};
use helix_exchange::{Answer, Interrupt};
use serde_json::{Value, json};

/// The name of the click that answers interrupts.
const ANSWER_EVENT: &str = "helix.answer";

pub fn error(message: &str) -> Node {
    let parts = nodes![Icon::new(IconName::Error), Text::new("Error").variant(TextVariant::H4), Text::plain(message)];
    Row::new(parts).align(Align::Center).into()
}

/// One form for all of a run's questions, since the reply to a click replaces it.
pub fn approval(interrupts: &[Interrupt]) -> Node {
    let button = |label: &str, approved: bool| {
        let event = interrupts.iter().fold(Event::new(ANSWER_EVENT), |event, each| event.context(&each.id, approved));
        Button::labelled(if interrupts.len() > 1 { format!("{label} all") } else { label.into() }, event)
    };
    let questions = interrupts.iter().map(|each| Text::plain(each.message.as_deref().unwrap_or("Go ahead?")).into());
    let buttons = Row::new([button("Approve", true).variant(ButtonVariant::Primary), button("Decline", false)]);
    Card::new(Column::new(questions.chain([Node::from(buttons)]))).into()
}

/// The answers that a click on an [`approval`] gives. None for any other click.
pub fn answers(click: Click<'_>) -> Option<Vec<Answer>> {
    let answer = |(id, approved): (&String, &Value)| Answer {
        interrupt_id: id.clone(),
        status: "resolved".into(),
        payload: json!({"approved": *approved == true}),
    };
    (click.name == ANSWER_EVENT).then(|| click.context.as_object().into_iter().flatten().map(answer).collect())
}
