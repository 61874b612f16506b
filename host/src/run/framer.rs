//! Makes well-formed events, and the messages to store, out of whatever chunks a pipeline gives.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll};

use helix_exchange::pipe::{WINDOW, weigh_json};
use helix_exchange::{
    Budget, Card, Chunk, Code, Drawing, Drawn, Event, Failure, Interrupt, Message, Outcome, Part, Role, Sink, ToolCall,
    ToolResult, apply_patch, new_id,
};
use serde_json::{Value, json};

use super::RunRequest;
use super::live::LiveRun;
use crate::surface::Cards;

/// More open steps, calls or questions than any interface could show.
const MAX_OPEN: usize = 1024;

pub struct Framer {
    live: Arc<LiveRun>,
    events: Vec<Event>,
    output: Budget,
    /// The answer so far.
    messages: Vec<Message>,
    /// The role of the last message, while it is still taking text.
    open: Option<Role>,
    state: Option<Value>,
    takes_cards: bool,
    /// Boxed, since a plain answer needs none of it.
    rest: Option<Box<Rest>>,
    /// The earlier messages that hold calls or cards.
    history: Vec<Arc<Message>>,
    surface_id: Option<String>,
    clicked_surface: Option<String>,
}

#[derive(Default)]
struct Rest {
    /// Calls that have no result yet.
    calls: Vec<OpenCall>,
    steps: Vec<String>,
    interrupts: Vec<Interrupt>,
    cards: Option<Cards>,
    /// Where each card is in `messages`, by its message's id.
    card_places: HashMap<String, usize>,
}

struct OpenCall {
    id: String,
    /// Where it is: in which of `messages`, and which of that one's calls.
    place: (usize, usize),
    is_whole: bool,
}

/// What is left when a run ends.
pub struct Answer {
    pub outcome: Outcome,
    pub messages: Vec<Message>,
    pub state: Option<Value>,
}

fn invalid(message: String) -> Failure {
    Failure::new(Code::InvalidOutput, message)
}

fn check_room(open: usize, what: &str) -> Result<(), Failure> {
    if open < MAX_OPEN { Ok(()) } else { Err(invalid(format!("The pipeline has more than {MAX_OPEN} {what} open."))) }
}

impl Framer {
    pub fn new(live: Arc<LiveRun>, output_bytes: u64, request: &RunRequest) -> Self {
        Framer {
            live,
            events: Vec::new(),
            output: Budget::of_output(output_bytes),
            messages: Vec::with_capacity(1),
            open: None,
            state: request.state.clone(),
            takes_cards: request.takes_cards,
            rest: None,
            history: Vec::new(),
            surface_id: None,
            clicked_surface: None,
        }
    }

    /// Tells it the calls and cards that output may refer to, and which surface the client means.
    pub fn follow(&mut self, transcript: &[Arc<Message>], surface_id: Option<&str>, clicked_surface: Option<&str>) {
        self.history = transcript.iter().filter(|it| it.card.is_some() || !it.tool_calls.is_empty()).cloned().collect();
        self.surface_id = surface_id.map(Into::into);
        self.clicked_surface = clicked_surface.map(Into::into);
    }

    /// Closes all that is open. `end` is None for a run that was cancelled.
    pub fn finish(&mut self, end: Option<Result<(), Failure>>) -> Answer {
        let drawn = self.rest.as_mut().and_then(|rest| Some(rest.cards.as_mut()?.take_changed(&self.live.run_id)));
        let kept = drawn.map_or(Ok(()), |cards| cards.map(|cards| self.keep_cards(&cards)));
        let end = end.map(|end| end.and(kept));
        let Rest { calls, steps, interrupts, .. } = self.rest.take().map(|rest| *rest).unwrap_or_default();
        let outcome = match end {
            None => Outcome::Cancelled,
            Some(Err(failure)) => Outcome::Failed(failure),
            Some(Ok(())) if interrupts.is_empty() => Outcome::Success(calls.iter().map(|it| it.id.clone()).collect()),
            Some(Ok(())) => Outcome::Interrupted(interrupts),
        };
        if self.messages.is_empty() && matches!(outcome, Outcome::Success(_)) {
            self.start_message(Role::Assistant, Event::TextStart);
        }
        self.close_message();
        for (message, call) in calls.iter().filter(|call| !call.is_whole).map(|call| call.place) {
            self.events.push(Event::ToolCallEnd(Box::new(self.messages[message].tool_calls[call].clone())));
        }
        self.events.extend(steps.into_iter().rev().map(Event::StepFinished));
        self.live.append(&mut self.events);
        Answer { outcome, messages: std::mem::take(&mut self.messages), state: self.state.take() }
    }

    fn rest(&mut self) -> &mut Rest {
        self.rest.get_or_insert_default()
    }

    fn start_message(&mut self, role: Role, start: fn(String) -> Event) {
        self.close_message();
        let id = new_id();
        self.events.push(start(id.clone()));
        self.messages.push(Message::new(id, role, Vec::new()));
        self.open = Some(role);
    }

    fn close_message(&mut self) {
        match self.open.take() {
            Some(Role::Reasoning) => self.events.push(Event::ReasoningEnd),
            Some(_) => self.events.push(Event::TextEnd),
            None => {}
        }
    }

    /// An event is encoded whole, so a long one would wait in memory twice for a slow client.
    fn write_in_pieces(&mut self, role: Role, text: String) {
        if text.len() <= WINDOW {
            return self.write(role, text);
        }
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(WINDOW));
            self.write(role, piece.to_owned());
        }
    }

    fn write(&mut self, role: Role, text: String) {
        let is_reasoning = role == Role::Reasoning;
        if self.open != Some(role) {
            self.start_message(role, if is_reasoning { Event::ReasoningStart } else { Event::TextStart });
        }
        if let Some(message) = self.messages.last_mut() {
            match message.parts.first_mut() {
                Some(Part::Text(so_far)) => so_far.push_str(&text),
                _ => message.parts = vec![Part::Text(text.clone())],
            }
        }
        self.events.push(if is_reasoning { Event::Reasoning(text) } else { Event::Text(text) });
    }

    /// Takes the next piece of a call, or all of it.
    fn tool_call(&mut self, call: ToolCall, is_whole: bool) -> Result<(), Failure> {
        let index = match self.rest().calls.iter().position(|open| open.id == call.id) {
            Some(index) if !self.rest().calls[index].is_whole => index,
            Some(_) => return Err(invalid(format!("The pipeline made the tool call `{}` twice.", call.id))),
            None => self.start_tool_call(&call)?,
        };
        let open = &mut self.rest().calls[index];
        open.is_whole = is_whole;
        let (message, place) = open.place;
        let so_far = &mut self.messages[message].tool_calls[place];
        let piece =
            if is_whole { call.arguments.strip_prefix(&so_far.arguments).unwrap_or("") } else { &call.arguments };
        if !piece.is_empty() {
            so_far.arguments.push_str(piece);
            self.events.push(Event::ToolCallArgs(Box::new((call.id.clone(), piece.to_owned()))));
        }
        if is_whole {
            so_far.clone_from(&call);
            self.events.push(Event::ToolCallEnd(Box::new(call)));
        }
        Ok(())
    }

    fn start_tool_call(&mut self, call: &ToolCall) -> Result<usize, Failure> {
        if call.id.is_empty() || call.name.is_empty() {
            return Err(invalid("The pipeline made a tool call with no id or no name.".into()));
        }
        check_room(self.rest().calls.len(), "tool calls")?;
        self.close_message();
        if self.messages.last().is_none_or(|last| last.role != Role::Assistant) {
            self.messages.push(Message::new(new_id(), Role::Assistant, Vec::new()));
        }
        let started = ToolCall { id: call.id.clone(), name: call.name.clone(), ..ToolCall::default() };
        let last = self.messages.len() - 1;
        let parent = &mut self.messages[last];
        self.events.push(Event::ToolCallStart(Box::new((parent.id.clone(), started.clone()))));
        let open = OpenCall { id: call.id.clone(), place: (last, parent.tool_calls.len()), is_whole: false };
        parent.tool_calls.push(started);
        self.rest().calls.push(open);
        Ok(self.rest().calls.len() - 1)
    }

    fn tool_result(&mut self, result: ToolResult) -> Result<(), Failure> {
        let mut earlier_calls = self.history.iter().rev().flat_map(|message| &message.tool_calls);
        let calls = &mut self.rest.get_or_insert_default().calls;
        match calls.iter().position(|open| open.id == result.call_id && open.is_whole) {
            Some(index) => drop(calls.remove(index)),
            None if earlier_calls.any(|call| call.id == result.call_id) => {}
            None => {
                return Err(invalid(format!(
                    "The pipeline gave a result for no open tool call, `{}`.",
                    result.call_id
                )));
            }
        }
        self.close_message();
        let id = new_id();
        self.messages.push(Message::of_tool_result(&id, result.clone()));
        self.events.push(Event::ToolResult(Box::new((id, result))));
        Ok(())
    }

    fn patch_state(&mut self, patch: json_patch::Patch) -> Result<(), Failure> {
        let client_has_state = self.state.is_some();
        let state = self.state.get_or_insert_with(|| json!({}));
        apply_patch(state, &patch)?;
        self.events.push(if client_has_state {
            Event::StatePatch(patch)
        } else {
            Event::State(Box::new(state.clone()))
        });
        Ok(())
    }

    fn start_step(&mut self, name: String) -> Result<(), Failure> {
        let steps = &mut self.rest().steps;
        check_room(steps.len(), "steps")?;
        if steps.contains(&name) {
            return Err(invalid(format!("The pipeline started the step `{name}` while it was open.")));
        }
        steps.push(name.clone());
        self.events.push(Event::StepStarted(name));
        Ok(())
    }

    fn finish_step(&mut self, name: String) -> Result<(), Failure> {
        let steps = &mut self.rest().steps;
        let index = steps.iter().position(|open| *open == name);
        steps.remove(
            index.ok_or_else(|| invalid(format!("The pipeline finished the step `{name}`, which was not open.")))?,
        );
        self.events.push(Event::StepFinished(name));
        Ok(())
    }

    fn draw(&mut self, drawing: Drawing) -> Result<(), Failure> {
        self.close_message();
        let cards = &mut self.rest.get_or_insert_default().cards;
        // In a chat each answer's card has a surface of its own, so that a click finds the right one.
        let surface_id = self.surface_id.get_or_insert_with(new_id);
        let cards = cards.get_or_insert_with(|| Cards::new(&self.history, surface_id, self.clicked_surface.as_deref()));
        if !self.takes_cards {
            // Its cards are made once, to be stored, so that an update costs only its own size.
            cards.apply(&drawing, &self.live.run_id);
            self.events.push(Event::Drawn(Box::new(Drawn { drawing, cards: Vec::new() })));
            return Ok(());
        }
        let cards = cards.draw(&drawing, &self.live.run_id)?;
        // A small update sends its whole card again.
        self.output.spend(weigh_json(&cards) as u64)?;
        self.keep_cards(&cards);
        self.events.push(Event::Drawn(Box::new(Drawn { drawing, cards })));
        Ok(())
    }

    fn keep_cards(&mut self, cards: &[(String, Card)]) {
        let card_places = &mut self.rest.get_or_insert_default().card_places;
        for (id, card) in cards {
            let place = *card_places.entry(id.clone()).or_insert_with(|| {
                self.messages.push(Message::new(id, Role::Activity, Vec::new()));
                self.messages.len() - 1
            });
            self.messages[place].card = Some(card.clone());
        }
    }
}

impl Sink for Framer {
    fn push(&mut self, chunk: Chunk) -> Result<(), Failure> {
        self.output.spend(chunk.cost())?;
        match chunk {
            Chunk::Text(text) | Chunk::Reasoning(text) if text.is_empty() => {}
            Chunk::Text(text) => self.write_in_pieces(Role::Assistant, text),
            Chunk::Reasoning(text) => self.write_in_pieces(Role::Reasoning, text),
            Chunk::Json(value) => {
                self.start_message(Role::Assistant, Event::JsonStart);
                self.write(Role::Assistant, value.to_string());
                self.close_message();
            }
            Chunk::ToolCallDelta(piece) => self.tool_call(*piece, false)?,
            Chunk::ToolCall(call) => self.tool_call(*call, true)?,
            Chunk::ToolResult(result) => self.tool_result(*result)?,
            Chunk::State(state) => {
                self.state = Some(Value::clone(&state));
                self.events.push(Event::State(state));
            }
            Chunk::StatePatch(patch) => self.patch_state(patch)?,
            Chunk::StepStarted(name) => self.start_step(name)?,
            Chunk::StepFinished(name) => self.finish_step(name)?,
            Chunk::Drawing(drawing) => self.draw(*drawing)?,
            Chunk::Interrupt(interrupt) => {
                check_room(self.rest().interrupts.len(), "interrupts")?;
                self.rest().interrupts.push(*interrupt);
            }
            Chunk::Custom(event) => self.events.push(Event::Custom(event)),
            // These are for later steps.
            Chunk::Media(_) | Chunk::SetHeader(_) | Chunk::SetProperty(_) => {}
        }
        Ok(())
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.live.append(&mut self.events);
        self.live.poll_room(context)
    }
}
