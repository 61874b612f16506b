//! What every protocol needs to know about A2UI surfaces: their cards in a chat, clicks on them,
//! and what a model may draw.

mod action;
mod cards;
mod generated;
mod images;
mod message;
mod sheet;
mod tree;
mod validate;

pub use action::Action;
pub use cards::{Cards, chat_operations};
pub use generated::{MediaPolicy, drawing_tool, surface_from_model};
pub use images::{ImageGuard, defuse_images};
pub use message::{BASIC_CATALOG, Version, identifier, surface_of};
pub use tree::binding;
