//! The admin listener: its own port, always behind a token, and with no CORS.

mod api;
mod client;
mod contact;
mod listener;
pub mod playground;
mod token;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use axum::extract::State;
use axum::routing::get;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub use client::Client;
pub use token::Token;

use crate::app::Service;
use crate::server;
use contact::Contact;

/// Dropping it stops accepting.
pub struct Admin {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    pub token: Token,
    contact: Option<Contact>,
    _serving: AbortOnDropHandle<()>,
}

impl Admin {
    pub async fn start(service: &Arc<Service>, data_dir: &Path) -> anyhow::Result<Admin> {
        let file = &service.loaded().file;
        let config = &file.config.admin;
        let token = match &config.token {
            Some(token) => Token::parse(token.as_str())?,
            None => Token::read_or_make(data_dir)?,
        };
        let listener = TcpListener::bind(config.listen.as_str()).await.map_err(|error| {
            let message = format!("cannot listen on {}: {error}; choose another `admin.listen`", config.listen);
            file.explain(config.listen.mistake(message))
        })?;
        let contact = Contact::publish(data_dir, listener.local_addr()?)
            .with_context(|| format!("cannot write the admin address under {}", data_dir.display()))?;
        let router = routes(&token).with_state(service.clone());
        let serving = AbortOnDropHandle::new(tokio::spawn(listener::serve(listener, router)));
        Ok(Admin { url: contact.url.clone(), token, contact: Some(contact), _serving: serving })
    }

    /// Commands no longer find this host, so that one which is draining does not hide its successor.
    pub fn withdraw(&mut self) {
        self.contact = None;
    }
}

fn routes(token: &Token) -> Router<Arc<Service>> {
    let metrics = get(async |State(service): State<Arc<Service>>| server::metrics(&service.host.runs));
    let probe = get(async |State(service): State<Arc<Service>>, uri: http::Uri| {
        server::probe(uri.path(), &service.host.runs).await.ok_or(http::StatusCode::NOT_FOUND)
    });
    let open = Router::new().route("/healthz", probe.clone()).route("/readyz", probe).merge(playground::page());
    let guarded = Router::new().merge(api::routes()).merge(playground::routes()).route("/metrics", metrics);
    guarded.layer(middleware::from_fn_with_state(token.clone(), token::require)).merge(open)
}
