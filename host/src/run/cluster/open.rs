//! What a run's events have opened, so that a run that breaks off can still be ended properly.

use helix_exchange::{Event, Failure, Outcome, ToolCall};

#[derive(Default)]
pub struct Open {
    started: bool,
    /// The event that ends the open message.
    message: Option<Event>,
    calls: Vec<ToolCall>,
    steps: Vec<String>,
}

impl Open {
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Started => self.started = true,
            Event::TextStart(_) | Event::JsonStart(_) => self.message = Some(Event::TextEnd),
            Event::ReasoningStart(_) => self.message = Some(Event::ReasoningEnd),
            Event::TextEnd | Event::ReasoningEnd => self.message = None,
            Event::ToolCallStart(start) => self.calls.push(start.1.clone()),
            Event::ToolCallArgs(piece) => {
                if let Some(call) = self.calls.iter_mut().find(|call| call.id == piece.0) {
                    call.arguments.push_str(&piece.1);
                }
            }
            Event::ToolCallEnd(ended) => self.calls.retain(|call| call.id != ended.id),
            Event::StepStarted(name) => self.steps.push(name.clone()),
            Event::StepFinished(name) => self.steps.retain(|step| step != name),
            _ => {}
        }
    }

    /// The events that close all of it and end the run.
    pub fn fail(self, failure: Failure) -> Vec<Event> {
        let start = (!self.started).then_some(Event::Started);
        let calls = self.calls.into_iter().map(|call| Event::ToolCallEnd(Box::new(call)));
        let steps = self.steps.into_iter().rev().map(Event::StepFinished);
        start
            .into_iter()
            .chain(self.message)
            .chain(calls)
            .chain(steps)
            .chain([Event::ended(Outcome::Failed(failure))])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_still_open_is_closed() {
        let call =
            |id: &str, arguments: &str| ToolCall { id: id.into(), arguments: arguments.into(), ..ToolCall::default() };
        let mut open = Open::default();
        for event in [
            Event::Started,
            Event::StepStarted("outer".into()),
            Event::StepStarted("inner".into()),
            Event::ToolCallStart(Box::new(("m".into(), call("whole", "")))),
            Event::ToolCallStart(Box::new(("m".into(), call("cut", "")))),
            Event::ToolCallArgs(Box::new(("cut".into(), "{".into()))),
            Event::ToolCallEnd(Box::new(call("whole", ""))),
            Event::ReasoningStart("r".into()),
        ] {
            open.note(&event);
        }
        let closing = [
            Event::ReasoningEnd,
            Event::ToolCallEnd(Box::new(call("cut", "{"))),
            Event::StepFinished("inner".into()),
            Event::StepFinished("outer".into()),
            Event::ended(Outcome::Failed(Failure::internal())),
        ];
        assert_eq!(open.fail(Failure::internal()), closing);
    }
}
