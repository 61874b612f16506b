//! Reading what a pipeline is called with. JSON stays text until it is asked for.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{Body, Error, Exchange, Identity, Media, Part, Result};

impl Exchange {
    /// The body as text: see [`Body::text`].
    pub fn text(&self) -> Cow<'_, str> {
        self.body.text()
    }

    /// The body as JSON, such as a tool's arguments. A body that does not fit is a `bad_request` that says why.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let refuse = |why| Error::new(format!("The body is not the JSON expected: {why}.")).with_code("bad_request");
        match &self.body {
            Body::Text(text) | Body::Json(text) => serde_json::from_str(text).map_err(refuse),
            Body::Parts(_) => Err(refuse(serde::de::Error::custom("it has attachments"))),
        }
    }

    /// The images and other files in the body.
    pub fn media(&self) -> impl Iterator<Item = &Media> {
        let parts = if let Body::Parts(parts) = &self.body { parts.as_slice() } else { &[] };
        parts.iter().filter_map(|part| if let Part::Media(media) = part { Some(media) } else { None })
    }

    /// A header, such as `HelixAGUIThreadID`.
    pub fn header(&self, name: &str) -> Option<&str> {
        find(&self.headers, name)
    }

    /// A property, such as `helix.agui.context`.
    pub fn property<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<Option<T>> {
        self.property_json(name).map(|json| parse(json, format_args!("the property `{name}`"))).transpose()
    }

    /// A property as JSON text.
    pub fn property_json(&self, name: &str) -> Option<&str> {
        find(&self.properties, name)
    }

    /// This pipeline's `config:` in the YAML.
    pub fn config<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(&self.config, format_args!("this pipeline's `config:`"))
    }
}

impl Body {
    /// Text as it is, JSON as its text, and of several parts the text ones, joined by a blank line.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Body::Text(text) | Body::Json(text) => Cow::Borrowed(text),
            Body::Parts(parts) => {
                let texts =
                    parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None });
                Cow::Owned(texts.collect::<Vec<_>>().join("\n\n"))
            }
        }
    }
}

impl From<&str> for Body {
    fn from(text: &str) -> Self {
        Body::Text(text.to_owned())
    }
}

impl From<String> for Body {
    fn from(text: String) -> Self {
        Body::Text(text)
    }
}

impl From<serde_json::Value> for Body {
    fn from(value: serde_json::Value) -> Self {
        Body::Json(value.to_string())
    }
}

impl From<Vec<Part>> for Body {
    fn from(parts: Vec<Part>) -> Self {
        Body::Parts(parts)
    }
}

impl Identity {
    /// The verified claims of the caller's token.
    pub fn claims<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(&self.claims, format_args!("the caller's claims"))
    }
}

fn find<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str, what: std::fmt::Arguments<'_>) -> Result<T> {
    serde_json::from_str(json).map_err(|why| Error::private(format_args!("cannot read {what}: {why}")))
}
