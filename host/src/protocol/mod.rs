//! Translations between wire formats and runs. No protocol holds run logic or knows of Wasmtime.

pub mod a2ui;
pub mod agui;
pub mod aisdk;
mod call;
mod chat;
pub mod copilotkit;
mod refusal;
pub mod sse;

use axum::response::Response;
use helix_exchange::Failure;

pub use call::{Call, Route};
pub use refusal::{bad_json, method_not_allowed, not_found, refusal};

use crate::config::Protocol;

/// A failure is a refusal: nothing has been sent yet.
pub async fn handle(call: Call) -> Result<Response, Failure> {
    match call.route.endpoint.protocol {
        Protocol::Agui => chat::handle(call).await,
        Protocol::A2ui => a2ui::handle(call).await,
    }
}
