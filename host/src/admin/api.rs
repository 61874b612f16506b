//! The calls that change a running host.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use helix_exchange::Failure;
use serde::{Deserialize, Serialize};

use crate::app::Service;
use crate::protocol::refusal;

#[derive(Serialize, Deserialize)]
pub struct Reloaded {
    pub file: String,
    /// Where each endpoint leads now.
    pub endpoints: Vec<String>,
}

pub fn routes() -> Router<Arc<Service>> {
    Router::new().route("/reload", post(reload))
}

async fn reload(State(service): State<Arc<Service>>) -> Response {
    answer(async move {
        let endpoints = service.reload().await?;
        Ok(Reloaded { file: service.loaded().file.path.display().to_string(), endpoints })
    })
    .await
}

/// The work has a task of its own, so that a caller who hangs up never leaves a change half made.
async fn answer<T: Serialize + Send + 'static>(
    work: impl Future<Output = anyhow::Result<T>> + Send + 'static,
) -> Response {
    match tokio::spawn(work).await {
        Ok(Ok(answer)) => Json(answer).into_response(),
        Ok(Err(error)) => {
            let code = error.downcast_ref::<Failure>().map_or(helix_exchange::Code::BadRequest, |failure| failure.code);
            refusal(&Failure::new(code, format!("{error:#}")))
        }
        Err(_) => refusal(&Failure::internal()),
    }
}
