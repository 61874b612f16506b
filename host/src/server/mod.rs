//! HTTP: listening, finding a request's route, and CORS.

mod cors;
mod listener;
mod router;

pub use listener::Listener;
pub use router::Router;
