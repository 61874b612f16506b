use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::Algorithm;
use jsonwebtoken::jwk::Jwk;

use super::*;

struct Signer {
    id: &'static str,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl Signer {
    fn elliptic(id: &'static str) -> Signer {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        Signer { id, algorithm: Algorithm::ES256, key: EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref()) }
    }

    fn rsa(id: &'static str) -> Signer {
        const PKCS8_WRAPPING: usize = 26;
        let der = rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap().as_der().unwrap();
        Signer { id, algorithm: Algorithm::RS256, key: EncodingKey::from_rsa_der(&der.as_ref()[PKCS8_WRAPPING..]) }
    }

    fn shared(id: &'static str, secret: &[u8]) -> Signer {
        Signer { id, algorithm: Algorithm::HS256, key: EncodingKey::from_secret(secret).unwrap() }
    }

    fn published(&self) -> Value {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key, self.algorithm).unwrap());
        jwk["kid"] = json!(self.id);
        jwk
    }

    fn token(&self) -> String {
        let header = Header { kid: Some(self.id.into()), ..Header::new(self.algorithm) };
        jsonwebtoken::encode(&header, &claims(json!({})), &self.key).unwrap()
    }
}

/// Serves its keys, or 503 while it has none.
#[derive(Default)]
struct Issuer {
    keys: Mutex<Vec<Value>>,
    fetches: AtomicUsize,
}

impl Issuer {
    async fn with_host(keys: Vec<Value>, refresh: &str) -> (Arc<Issuer>, TestHost) {
        let issuer = Arc::new(Issuer { keys: keys.into(), ..Issuer::default() });
        let shared = issuer.clone();
        let answer = move || async move {
            shared.fetches.fetch_add(1, Ordering::SeqCst);
            let keys = shared.keys.lock().unwrap().clone();
            (!keys.is_empty()).then(|| axum::Json(json!({ "keys": keys }))).ok_or(http::StatusCode::SERVICE_UNAVAILABLE)
        };
        let origin = serve(axum::Router::new().fallback(answer)).await;
        let auth = format!("{{ jwt: [{{ issuer: shop, jwks: '{origin}/keys', jwks-refresh: {refresh} }}] }}");
        (issuer, guarded(&auth).start().await)
    }

    fn publish(&self, keys: Vec<Value>) {
        *self.keys.lock().unwrap() = keys;
    }
}

#[tokio::test]
async fn only_published_public_keys_verify() {
    let (rsa, elliptic, leaked) = (Signer::rsa("r"), Signer::elliptic("e"), Signer::shared("s", SECRET.as_bytes()));
    let mut any_algorithm = rsa.published();
    any_algorithm.as_object_mut().unwrap().remove("alg");
    let keys = vec![json!({ "kty": "unheard-of" }), any_algorithm.clone(), elliptic.published(), leaked.published()];
    let (_, host) = Issuer::with_host(keys, "10m").await;
    assert_eq!(verdict_on(&host, &rsa.token()).await.0, 200);
    assert_eq!(verdict_on(&host, &elliptic.token()).await.0, 200);
    let modulus = BASE64_URL_SAFE_NO_PAD.decode(any_algorithm["n"].as_str().unwrap()).unwrap();
    for wrong in [leaked, Signer::shared("r", &modulus), Signer::elliptic("e"), Signer::elliptic("r")] {
        assert_eq!(verdict_on(&host, &wrong.token()).await.0, 401, "{} as {:?}", wrong.id, wrong.algorithm);
    }
}

#[tokio::test]
async fn a_new_key_is_picked_up_and_unknown_keys_cost_few_fetches() {
    let (old, new) = (Signer::elliptic("old"), Signer::elliptic("new"));
    let (issuer, host) = Issuer::with_host(vec![old.published()], "10m").await;
    let (start, token) = (Instant::now(), new.token());
    let verdicts = futures::future::join_all((0..40).map(|_| verdict_on(&host, &token))).await;
    assert!(verdicts.iter().all(|(status, _)| *status == 401), "{verdicts:?}");
    issuer.publish(vec![old.published(), new.published()]);
    eventually("the new key to work", async || verdict_on(&host, &token).await.0 == 200).await;
    assert!(issuer.fetches.load(Ordering::SeqCst) as u64 <= 1 + start.elapsed().as_secs() / 5);
    assert_eq!(verdict_on(&host, &old.token()).await.0, 200);
}

#[tokio::test]
async fn keys_outlast_an_outage_but_not_their_withdrawal() {
    let signer = Signer::elliptic("k");
    let (issuer, host) = Issuer::with_host(Vec::new(), "50ms").await;
    let status = async || verdict_on(&host, &signer.token()).await.0;
    assert_eq!(status().await, 503);
    host.wait_for_log("Could not fetch the `jwks`").await;
    issuer.publish(vec![signer.published()]);
    eventually("the key to work", async || status().await == 200).await;

    issuer.publish(Vec::new());
    let before = issuer.fetches.load(Ordering::SeqCst);
    while issuer.fetches.load(Ordering::SeqCst) < before + 2 {
        assert_eq!(status().await, 200);
    }
    issuer.publish(vec![Signer::elliptic("next").published()]);
    eventually("the key to be refused", async || status().await == 401).await;
}
