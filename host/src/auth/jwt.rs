//! JSON Web Tokens. The configured key decides the kind of algorithm; a token's header never does.

use std::time::Duration;

use helix_exchange::{Caller, Failure};
use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{DecodingKey, Header, TokenData, Validation};
use serde_json::{Map, Value};

use super::config::JwtConfig;
use super::jwks::KeySet;
use super::unauthorized;
use crate::outbound::http_url;
use crate::settings::Mistake;

/// RFC 7518 asks for this much. With less, one token is enough to find the secret offline.
const MIN_SECRET_BYTES: usize = 32;
/// Covers clocks that differ a little, without doubling the life of a one-minute token.
const CLOCK_SKEW_SECONDS: u64 = 5;
/// How long a key that its issuer has withdrawn still works.
const DEFAULT_REFRESH: Duration = Duration::from_secs(600);
/// OpenID Connect's limit. A subject becomes part of keys in the store.
const MAX_SUBJECT_BYTES: usize = 255;

type Claims = Map<String, Value>;

pub struct Issuers(Vec<Issuer>);

struct Issuer {
    name: String,
    audience: Option<String>,
    keys: Keys,
}

enum Keys {
    Secret(DecodingKey),
    Published(KeySet),
}

impl Issuers {
    pub fn new(configs: &[JwtConfig]) -> Result<Issuers, Mistake> {
        configs.iter().map(Issuer::new).collect::<Result<_, _>>().map(Issuers)
    }

    pub async fn verify(&self, token: &str) -> Result<Caller, Failure> {
        let unverified = jsonwebtoken::dangerous::insecure_decode::<Claims>(token).ok().filter(|_| !self.0.is_empty());
        let TokenData { header, claims } = unverified.ok_or_else(|| unauthorized("The token or key is not valid."))?;
        let claimed = claims.get("iss").and_then(Value::as_str);
        let mut refusal = None;
        // An issuer has several entries while its secret is being changed, or for several audiences.
        for issuer in self.0.iter().filter(|issuer| claimed == Some(&issuer.name)) {
            match issuer.verify(token, &header).await {
                Ok(Some(claims)) => return issuer.caller(token, claims),
                Ok(None) => _ = refusal.get_or_insert_with(|| unauthorized("The token's signature is not valid.")),
                Err(failure) => refusal = Some(failure),
            }
        }
        Err(refusal.unwrap_or_else(|| unauthorized("The token's `iss` is not an issuer that this endpoint accepts.")))
    }
}

impl Issuer {
    fn new(JwtConfig { issuer, audience, jwks, jwks_refresh, secret }: &JwtConfig) -> Result<Issuer, Mistake> {
        // The mark ends the issuer in an owner's name.
        if issuer.as_str().is_empty() || issuer.as_str().contains('#') {
            return Err(issuer.mistake("`issuer` must be the tokens' `iss`, which may not be empty or hold `#`"));
        }
        let keys = match (jwks, secret) {
            (Some(url), None) => {
                Keys::Published(KeySet::new(http_url(url, "jwks")?, jwks_refresh.unwrap_or(DEFAULT_REFRESH)))
            }
            (None, Some(secret)) if secret.as_str().trim_start().starts_with("-----BEGIN") => {
                return Err(secret.mistake("`secret` is for a shared secret; give public keys by a `jwks` URL"));
            }
            (None, Some(secret)) => {
                let bytes = secret.as_str().as_bytes();
                let key = DecodingKey::from_secret(bytes).ok().filter(|_| bytes.len() >= MIN_SECRET_BYTES);
                Keys::Secret(key.ok_or_else(|| {
                    secret.mistake(format!(
                        "`secret` needs {MIN_SECRET_BYTES} or more characters; make one with `openssl rand -hex 32`"
                    ))
                })?)
            }
            _ => return Err(issuer.mistake("give this issuer either `jwks` or `secret`")),
        };
        Ok(Issuer { name: issuer.to_string(), audience: audience.as_ref().map(ToString::to_string), keys })
    }

    /// None if none of its keys signed the token.
    async fn verify(&self, token: &str, header: &Header) -> Result<Option<Claims>, Failure> {
        let checked = match &self.keys {
            Keys::Secret(key) => self.check(token, header, key),
            Keys::Published(set) => {
                let keys = set.with_key_for(header).await?;
                keys.iter().filter(|key| key.fits(header)).find_map(|key| self.check(token, header, &key.key))
            }
        };
        checked.transpose()
    }

    /// None if this key did not sign the token.
    fn check(&self, token: &str, header: &Header, key: &DecodingKey) -> Option<Result<Claims, Failure>> {
        if header.alg.family() != key.family() {
            return None;
        }
        let mut rules = Validation::new(header.alg);
        (rules.leeway, rules.validate_nbf) = (CLOCK_SKEW_SECONDS, true);
        if let Some(audience) = &self.audience {
            rules.set_audience(&[audience]);
            rules.required_spec_claims.insert("aud".into());
        }
        match jsonwebtoken::decode(token, key, &rules) {
            Ok(token) => Some(Ok(token.claims)),
            Err(error) => fault_in_claims(&error).map(|fault| Err(unauthorized(fault))),
        }
    }

    fn caller(&self, token: &str, claims: Claims) -> Result<Caller, Failure> {
        let subject = match claims.get("sub") {
            Some(Value::String(subject)) => subject.clone(),
            // Apps that sign their own tokens often put a row's id here.
            Some(Value::Number(subject)) if !subject.is_f64() => subject.to_string(),
            _ => String::new(),
        };
        if subject.is_empty() || subject.len() > MAX_SUBJECT_BYTES || subject.contains(char::is_control) {
            return Err(unauthorized(format!("The token needs a `sub` of 1 to {MAX_SUBJECT_BYTES} bytes of text.")));
        }
        Ok(Caller { owner: format!("jwt:{}#{subject}", self.name), subject, claims, token: Some(token.to_owned()) })
    }
}

/// Claims are checked after the signature, so only the holder of a real token is told these.
fn fault_in_claims(error: &Error) -> Option<String> {
    Some(match error.kind() {
        ErrorKind::ExpiredSignature => "The token has expired.".into(),
        ErrorKind::ImmatureSignature => "The token is not valid yet.".into(),
        ErrorKind::InvalidAudience => "The token's `aud` is not this endpoint's `audience`.".into(),
        ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => {
            format!("The token has no valid `{claim}`.")
        }
        _ => return None,
    })
}
