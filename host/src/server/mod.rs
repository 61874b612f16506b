//! HTTP: listening, finding a request's route, CORS, and keeping connections within bounds.

mod connections;
mod cors;
mod descriptors;
mod listener;
mod router;
mod socket;
mod status;

pub use descriptors::DESCRIPTORS;
pub use listener::Listener;
pub use router::Router;
pub use status::{drain, metrics, probe};
