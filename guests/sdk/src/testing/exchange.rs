//! Making the exchange that a test calls a pipeline with.

use crate::{Body, Exchange, Identity, Value};

impl<B: Into<Body>> From<B> for Exchange {
    fn from(body: B) -> Self {
        Exchange { body: body.into(), headers: Vec::new(), properties: Vec::new(), caller: None, config: "{}".into() }
    }
}

/// For tests, starting from `Exchange::from(body)`.
impl Exchange {
    /// Sets the pipeline's `config:`.
    pub fn with_config(self, config: Value) -> Self {
        Exchange { config: config.to_string(), ..self }
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Adds a property.
    pub fn with_property(mut self, name: &str, value: Value) -> Self {
        self.properties.push((name.to_owned(), value.to_string()));
        self
    }

    /// Sets the verified caller.
    pub fn with_caller(self, subject: &str, claims: Value) -> Self {
        Exchange { caller: Some(Identity { subject: subject.to_owned(), claims: claims.to_string() }), ..self }
    }
}
