//! The calls that change a running host.

use std::sync::Arc;

use anyhow::Context;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use helix_exchange::{Code, Failure};
use helix_sandbox::{LoadError, MAX_COMPONENT_BYTES};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use crate::app::Service;
use crate::deploy::Component;
use crate::protocol::refusal;

/// Holds a `.minisig` file, in base64.
pub const SIGNATURE_HEADER: &str = "helix-signature";

#[derive(Serialize, Deserialize)]
pub struct Reloaded {
    pub file: String,
    /// Where each endpoint leads now.
    pub endpoints: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    pub to: Option<String>,
}

pub fn routes() -> Router<Arc<Service>> {
    let one = put(deploy).layer(DefaultBodyLimit::max(MAX_COMPONENT_BYTES)).delete(remove);
    Router::new()
        .route("/deployments", get(list))
        .route("/deployments/{name}", one)
        .route("/deployments/{name}/rollback", post(rollback))
        .route("/reload", post(reload))
}

async fn list(State(service): State<Arc<Service>>) -> Response {
    answer(async move { service.deployments().await }).await
}

async fn deploy(
    State(service): State<Arc<Service>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    wasm: Result<Bytes, BytesRejection>,
) -> Response {
    answer(async move {
        let wasm = wasm.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Failure::new(Code::TooLarge, format!("the component {}", LoadError::TooLarge))
            }
            _ => Failure::bad_request("the upload was cut off"),
        })?;
        let signature = headers.get(SIGNATURE_HEADER).map(|signature| BASE64_STANDARD.decode(signature)).transpose();
        let signature = signature.ok().context("the header Helix-Signature must be base64")?;
        service.deploy(&name, Component::new(wasm, signature.as_deref())?).await
    })
    .await
}

async fn rollback(
    State(service): State<Arc<Service>>,
    Path(name): Path<String>,
    query: Result<Query<Rollback>, QueryRejection>,
) -> Response {
    answer(async move { service.rollback(&name, query?.to.as_deref()).await }).await
}

async fn remove(State(service): State<Arc<Service>>, Path(name): Path<String>) -> Response {
    answer(async move { service.remove(&name).await }).await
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
            let code = error.downcast_ref::<Failure>().map_or(Code::BadRequest, |failure| failure.code);
            refusal(&Failure::new(code, format!("{error:#}")))
        }
        Err(_) => refusal(&Failure::internal()),
    }
}
