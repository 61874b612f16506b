//! The admin API from the other side, for the commands.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use url::Url;

use super::api::{Reloaded, Rollback, SIGNATURE_HEADER};
use super::{Token, contact};
use crate::app::{Deployment, Switched};
use crate::deploy::Component;
use crate::outbound::{http_client, http_url};
use crate::settings::Text;

pub struct Client {
    url: Url,
    token: Token,
}

impl Client {
    /// What is not given is looked for in the data folder.
    pub fn find(url: Option<&str>, token: Option<&str>, data_dir: &Path) -> anyhow::Result<Client> {
        let url = url.map_or_else(|| contact::find(data_dir), |url| Ok(url.to_owned()))?;
        let token = match token {
            Some(token) => Token::parse(token)?,
            None => Token::read(data_dir).context("no token is in HELIX_ADMIN_TOKEN")?,
        };
        Ok(Client { url: http_url(&Text::literal(url), "--admin")?, token })
    }

    pub async fn deploy(&self, name: &str, Component { wasm, signature }: Component) -> anyhow::Result<Switched> {
        let mut request = self.request(Method::PUT, &["deployments", name])?.body(wasm);
        if let Some(signature) = signature {
            request = request.header(SIGNATURE_HEADER, BASE64_STANDARD.encode(signature));
        }
        let outcome = self.send(request).await;
        if outcome.is_err() {
            // A host that refuses the token hangs up in mid-upload, and its answer is lost.
            self.deployments().await?;
        }
        outcome
    }

    pub async fn rollback(&self, name: &str, to: Option<String>) -> anyhow::Result<Switched> {
        self.send(self.request(Method::POST, &["deployments", name, "rollback"])?.query(&Rollback { to })).await
    }

    pub async fn remove(&self, name: &str) -> anyhow::Result<Switched> {
        self.send(self.request(Method::DELETE, &["deployments", name])?).await
    }

    pub async fn deployments(&self) -> anyhow::Result<Vec<Deployment>> {
        self.send(self.request(Method::GET, &["deployments"])?).await
    }

    pub async fn reload(&self) -> anyhow::Result<Reloaded> {
        self.send(self.request(Method::POST, &["reload"])?).await
    }

    fn request(&self, method: Method, path: &[&str]) -> anyhow::Result<RequestBuilder> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Ok(http_client(&url)?.request(method, url).bearer_auth(self.token.secret()))
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        let response = request.send().await.map_err(|error| {
            anyhow::anyhow!("no answer from the host at {}: {}", self.url, anyhow::Error::from(error).root_cause())
        })?;
        let status = response.status();
        let not_a_host = || format!("{} answered {status}, and not as an admin listener would", self.url);
        ensure!(
            status != StatusCode::UNAUTHORIZED,
            "the host at {} has another admin token; put it in HELIX_ADMIN_TOKEN",
            self.url
        );
        if status.is_success() {
            return response.json().await.with_context(not_a_host);
        }
        let refusal: serde_json::Value = response.json().await.with_context(not_a_host)?;
        bail!("{}", refusal["message"].as_str().with_context(not_a_host)?)
    }
}
