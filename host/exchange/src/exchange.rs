//! One call to a pipeline.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::{Part, Rewrite, RunScope, ScratchSession, Session, Transcript};

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Text(String),
    Json(Value),
    Parts(Vec<Part>),
}

impl Body {
    /// Plain text where the parts are no more than that.
    pub fn from_parts(mut parts: Vec<Part>) -> Self {
        match parts.as_mut_slice() {
            [] => Body::Text(String::new()),
            [Part::Text(text)] => Body::Text(std::mem::take(text)),
            _ => Body::Parts(parts),
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Body::Text(text) => text.into(),
            Body::Json(value) => value.to_string().into(),
            Body::Parts(parts) => Part::join_text(parts),
        }
    }

    pub fn to_parts(&self) -> Vec<Part> {
        match self {
            Body::Parts(parts) => parts.clone(),
            _ => vec![Part::Text(self.text().into_owned())],
        }
    }
}

#[derive(Clone)]
pub struct Exchange {
    pub body: Body,
    pub headers: BTreeMap<Cow<'static, str>, String>,
    pub properties: BTreeMap<Cow<'static, str>, Value>,
    pub transcript: Transcript,
    pub session: Arc<dyn Session>,
    pub scope: Arc<RunScope>,
    /// False where the transcript is not the run's conversation, as in a tool call.
    pub in_conversation: bool,
}

impl Exchange {
    /// A call that brings only `body`: no headers, properties, conversation or stored session.
    pub fn new(body: Body, scope: Arc<RunScope>) -> Exchange {
        Exchange {
            transcript: Transcript::of_prompt(body.to_parts()),
            body,
            headers: BTreeMap::new(),
            properties: BTreeMap::new(),
            session: Arc::new(ScratchSession::default()),
            scope,
            in_conversation: false,
        }
    }

    /// As `new`, within this call's run and session.
    pub fn aside(&self, body: Body) -> Exchange {
        Exchange { session: self.session.clone(), ..Exchange::new(body, self.scope.clone()) }
    }

    /// Makes the output of the step `by` the body, and the user's message for all later steps.
    pub fn replace_body(&mut self, by: &str, body: Body) {
        let rewrite = Arc::new(Rewrite { by: by.to_owned(), parts: body.to_parts() });
        if self.in_conversation {
            self.scope.record_rewrite(rewrite.clone());
        }
        self.transcript.rewrite(rewrite);
        self.body = body;
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}
