//! Translations between wire formats and runs. No protocol holds run logic or knows of Wasmtime.

pub mod a2ui;
pub mod agui;
pub mod aisdk;
mod body;
mod call;
mod chat;
pub mod copilotkit;
mod history;
mod refusal;
pub mod sse;
mod uploads;

use axum::response::Response;
use helix_exchange::Failure;
use http::Method;

pub use call::{Call, Route};
pub use refusal::{bad_json, method_not_allowed, not_found, refusal};

use crate::settings::Protocol;

/// The first segments of the paths that an endpoint serves below its own.
pub fn own_segments(protocol: Protocol) -> &'static [&'static str] {
    match protocol {
        Protocol::Agui => &["agent", "info", "sign-in", "threads", "uploads"],
        Protocol::A2ui => &["sign-in"],
    }
}

/// A failure is a refusal: nothing has been sent yet.
pub async fn handle(call: &mut Call) -> Result<Response, Failure> {
    if let Some(auth) = &call.route.auth {
        // Boxed, so that an open endpoint's requests do not carry these futures.
        match (&call.head.method, call.subpath()) {
            (&Method::POST, "sign-in") => return Box::pin(auth.sign_in(&call.head.headers)).await,
            (&Method::DELETE, "sign-in") => return auth.sign_out(),
            _ => call.caller = Some(Box::pin(auth.verify(&call.head.headers)).await?),
        }
    }
    match call.route.endpoint.protocol {
        Protocol::Agui => chat::handle(call).await,
        Protocol::A2ui => a2ui::handle(call).await,
    }
}
