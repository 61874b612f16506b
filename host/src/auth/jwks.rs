//! An issuer's published keys, kept fresh.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use arc_swap::ArcSwapOption;
use helix_exchange::{Code, Failure};
use http_body_util::{BodyExt, Limited};
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;
use url::Url;

use crate::outbound::http_client;

/// Anyone can send a token with an unknown key id, so this bounds the calls to the issuer. A new
/// key works after at most this long.
const MIN_FETCH_GAP: Duration = Duration::from_secs(5);
/// Requests wait for the fetch.
const FETCH_TIME: Duration = Duration::from_secs(5);
/// Some hundreds of keys with their certificates.
const MAX_SET_BYTES: usize = 1 << 20;

pub struct KeySet {
    url: Url,
    refresh: Duration,
    /// The last keys that came, and when. They stay in use while the issuer is down.
    latest: Arc<ArcSwapOption<(Arc<[PublicKey]>, Instant)>>,
    /// When the last fetch ended. Locked during one.
    last_fetch: Arc<Mutex<Option<Instant>>>,
}

pub struct PublicKey {
    id: Option<String>,
    algorithm: Option<Algorithm>,
    pub key: DecodingKey,
}

impl KeySet {
    pub fn new(url: Url, refresh: Duration) -> KeySet {
        KeySet { url, refresh, latest: Arc::default(), last_fetch: Arc::default() }
    }

    /// The issuer's keys, fetched again if they are old or none fits the token.
    pub async fn with_key_for(&self, header: &Header) -> Result<Arc<[PublicKey]>, Failure> {
        let turn = match self.latest.load_full().as_deref() {
            Some((keys, fetched)) if keys.iter().any(|key| key.fits(header)) => {
                // One request waits for a refresh, and the others go on.
                (fetched.elapsed() >= self.refresh).then(|| self.last_fetch.clone().try_lock_owned().ok()).flatten()
            }
            _ => Some(self.last_fetch.clone().lock_owned().await),
        };
        if let Some(turn) = turn.filter(|last| last.is_none_or(|at| at.elapsed() >= MIN_FETCH_GAP.min(self.refresh))) {
            self.update(turn).await;
        }
        let keys = self.latest.load().as_deref().map(|(keys, _)| keys.clone());
        keys.ok_or_else(|| Failure::new(Code::Unavailable, "The keys that tokens are checked with are out of reach."))
    }

    /// In a task of its own, so that a client that hangs up does not cut it short.
    async fn update(&self, mut last_fetch: OwnedMutexGuard<Option<Instant>>) {
        let (url, latest) = (self.url.clone(), self.latest.clone());
        let update = async move {
            match fetch(&url).await {
                Ok(keys) => latest.store(Some(Arc::new((keys, Instant::now())))),
                Err(error) => {
                    let origin = url.origin().ascii_serialization();
                    tracing::warn!("Could not fetch the `jwks` at {origin}{}: {error:#}", url.path());
                }
            }
            *last_fetch = Some(Instant::now());
        };
        _ = tokio::spawn(update).await;
    }
}

async fn fetch(url: &Url) -> anyhow::Result<Arc<[PublicKey]>> {
    #[derive(Deserialize)]
    struct Published {
        keys: Vec<Value>,
    }

    let response = http_client(url)?.get(url.clone()).timeout(FETCH_TIME).send().await;
    let response = response.map_err(reqwest::Error::without_url)?;
    ensure!(response.status().is_success(), "it answered {}", response.status());
    let body = Limited::new(reqwest::Body::from(response), MAX_SET_BYTES).collect().await;
    let body = body.map_err(|error| anyhow!(error))?.to_bytes();
    let published: Published =
        serde_json::from_slice(&body).context("it is not a key set; use the issuer's `jwks_uri`")?;
    Ok(published.keys.into_iter().filter_map(PublicKey::read).collect())
}

impl PublicKey {
    /// None for a key that cannot check a signature, and for a secret, which anyone could have read there.
    fn read(published: Value) -> Option<PublicKey> {
        let jwk: Jwk = serde_json::from_value(published).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        let algorithm = jwk.common.key_algorithm.map(Algorithm::try_from).transpose().ok()?;
        let signs = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
        signs.then_some(PublicKey { id: jwk.common.key_id, algorithm, key })
    }

    pub fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.id) && self.algorithm.is_none_or(|own| own == header.alg)
    }
}
