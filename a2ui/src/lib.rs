//! Version-neutral A2UI surfaces, with typed builders for the basic catalog.
//!
//! ```
//! use helix_a2ui::{Button, Card, Column, Event, Surface, Text, TextField, bind, nodes};
//!
//! let surface = Surface::new(Card::new(Column::new(nodes![
//!     Text::heading("Leave a note"),
//!     TextField::new("Note").value(bind("/note")),
//!     Button::labelled("Send", Event::new("send").context("note", bind("/note"))),
//! ])));
//! assert_eq!(surface.components[0]["id"], "root");
//! ```

pub mod catalog;
mod click;
mod components;
mod dynamic;
mod form;
pub mod functions;
mod keywords;
mod markdown;
mod node;
mod parts;
mod show;
mod surface;

pub use click::Click;
pub use components::*;
pub use dynamic::{Binding, Call, Dynamic, bind};
pub use form::{Field, FieldKind, Form};
pub use keywords::*;
pub use markdown::escape_markdown;
pub use node::Node;
pub use parts::{Check, Children, Choice, Event, OnClick, Tab};
pub use show::{labelled, show};
pub use surface::{ROOT, Surface, pointer_segment};
