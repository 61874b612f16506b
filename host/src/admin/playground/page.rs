//! The page's own files. They hold nothing of the host's, so they need no token; the page asks for it.

use axum::Router;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use http::header;
use include_dir::{Dir, include_dir};

use crate::protocol::{not_found, refusal};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../playground/page");
/// Empty in a binary that was built without npm.
static RENDERER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/renderer.js"));

/// Only the host's scripts run. Surfaces may show pictures from elsewhere, and Lit writes inline styles.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src * data:; media-src * data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/playground", get(async || Redirect::to("playground/")))
        .route("/playground/", get(async || file("index.html")))
        .route("/playground/{name}", get(async |Path(name): Path<String>| file(&name)))
}

fn file(name: &str) -> Response {
    let content = match PAGE.get_file(name) {
        Some(file) => file.contents(),
        None if name == "renderer.js" && !RENDERER.is_empty() => RENDERER,
        None => return refusal(&not_found()),
    };
    let headers = [
        (header::CONTENT_TYPE, mime_guess::from_path(name).first_raw().unwrap_or("text/plain")),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-cache"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    (headers, content).into_response()
}
