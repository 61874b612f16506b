//! `helix.yaml`.

mod text;

pub use text::{Expanded, Located, Mistake, Text};
