//! The token that every admin request must bring.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use helix_exchange::{Code, Failure};
use subtle::ConstantTimeEq;

use crate::auth::bearer_token;
use crate::config::AdminConfig;
use crate::protocol::refusal;

const FILE_NAME: &str = "admin-token";

#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    pub fn parse(text: &str) -> anyhow::Result<Token> {
        AdminConfig::valid_token(text).map(|token| Token(token.into())).map_err(anyhow::Error::msg)
    }

    pub fn secret(&self) -> &str {
        &self.0
    }

    pub fn read(data_dir: &Path) -> anyhow::Result<Token> {
        let path = data_dir.join(FILE_NAME);
        let read = || Token::parse(&std::fs::read_to_string(&path)?);
        read().with_context(|| format!("cannot use the admin token in {}", path.display()))
    }

    pub(super) fn read_or_make(data_dir: &Path) -> anyhow::Result<Token> {
        let path = data_dir.join(FILE_NAME);
        // A power cut just after the first start can leave the file empty.
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            std::fs::remove_file(&path)?;
        }
        if !path.exists() {
            make(data_dir, &path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        ensure!(
            path.metadata()?.mode() & 0o077 == 0,
            "other users can read or change {}; remove it, and a new token is made",
            path.display()
        );
        Token::read(data_dir)
    }
}

/// A temporary file has mode 0600. Of two hosts that start together, the first one's token stands.
fn make(data_dir: &Path, path: &Path) -> std::io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(data_dir)?;
    let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
    writeln!(file, "{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}

pub(super) async fn require(State(token): State<Token>, request: Request, next: Next) -> Response {
    if bearer_token(request.headers()).is_some_and(|given| given.as_bytes().ct_eq(token.0.as_bytes()).into()) {
        return next.run(request).await;
    }
    refusal(&Failure::new(Code::Unauthorized, "The admin token is missing or wrong."))
}
