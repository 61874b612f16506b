//! A2UI over SSE.

pub async fn handle(_: super::Call) -> Result<axum::response::Response, helix_exchange::Failure> {
    Err(super::not_found())
}
