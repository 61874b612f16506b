use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::*;

#[tokio::test]
async fn a_key_names_its_holder_and_goes_no_further() {
    let host = guarded("{ api-keys: [{ id: ann, key: \"${KEY}\\n\" }] }").env("RUST_LOG", "debug").start().await;
    let post = || client().post(host.url("/")).header("HelixAGUIThreadID", "forged").header("HelixRole", "admin");
    for request in [post().bearer_auth(KEY), post().header("x-api-key", KEY).basic_auth("proxy", Some("own"))] {
        let exchange = exchange(request).await;
        assert_eq!(exchange["subject"], "ann");
        assert!(["forged", "admin", KEY].iter().all(|text| !exchange.to_string().contains(text)), "{exchange}");
    }
    for wrong in [&KEY[..KEY.len() - 1], &format!("{KEY}0"), "", &signed(json!({}))] {
        assert_eq!(verdict_on(&host, wrong).await.0, 401, "{wrong}");
    }
    assert!(!host.log().contains(KEY));
}

#[tokio::test]
async fn every_route_refuses_a_stranger_in_a_way_that_a_page_can_read() {
    let host = guarded("{ api-keys: [{ id: ann, key: '${KEY}' }] }").start().await;
    let gets = ["/info", "/threads", "/threads/t/messages", "/t/stream", "/t/messages"].map(|it| ("GET", host.url(it)));
    let posts = ["/", "/agent/default/run", "/uploads", "/t/stop"].map(|path| ("POST", host.url(path)));
    let surfaces = [("GET", host.url2(&format!("/?message=hi&access_token={KEY}"))), ("POST", host.url2("/"))];
    for (method, url) in gets.into_iter().chain(posts).chain(surfaces) {
        let response = client().request(method.parse().unwrap(), &url).header("origin", APP).send().await.unwrap();
        assert_eq!(response.status(), 401, "{method} {url}");
        assert_eq!(response.headers()["access-control-allow-origin"], APP);
        assert_eq!(response.headers()["www-authenticate"], "Bearer");
    }
    let preflight = client().request(http::Method::OPTIONS, host.url("/threads/t")).header("origin", APP);
    assert_eq!(verdict(preflight).await.0, 204);
}

#[tokio::test]
async fn a_token_is_held_to_its_claims() {
    let host = guarded("{ jwt: [{ issuer: shop, audience: chat, secret: '${SECRET}' }] }").start().await;
    let token = signed(json!({ "aud": ["mail", "chat"], "sub": 42 }));
    let exchange = exchange(client().post(host.url("/")).bearer_auth(&token)).await;
    assert_eq!(exchange["subject"], "42");
    assert!(!exchange.to_string().contains(&token));
    for (changes, cause) in [
        (json!({ "aud": "chat", "exp": now() - 30 }), "expired"),
        (json!({ "aud": "chat", "exp": null }), "`exp`"),
        (json!({ "aud": "chat", "nbf": now() + 3000 }), "not valid yet"),
        (json!({ "aud": "chat", "iss": "other" }), "`iss`"),
        (json!({ "aud": "chat", "iss": null }), "`iss`"),
        (json!({ "aud": "chat", "sub": null }), "`sub`"),
        (json!({ "aud": "chat", "sub": "a\nb" }), "`sub`"),
        (json!({ "aud": "mail" }), "`aud`"),
        (json!({}), "`aud`"),
    ] {
        let (status, message) = verdict_on(&host, &signed(changes.clone())).await;
        assert!(status == 401 && message.contains(cause), "{changes}: {status} {message}");
    }
}

#[tokio::test]
async fn only_a_configured_secret_signs() {
    let entries = "{ issuer: shop, secret: '${SECRET}' }, { issuer: shop, secret: 'old-${SECRET}' }, \
                   { issuer: bank, secret: 'bank-${SECRET}' }";
    let host = guarded(&format!("{{ jwt: [{entries}] }}")).start().await;
    let with = |prefix: &str| signed_with(format!("{prefix}{SECRET}").as_bytes(), json!({}));
    let [header, body] =
        [json!({ "alg": "none" }), claims(json!({}))].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    for (token, status) in [
        (with(""), 200),
        (with("old-"), 200),
        (with("bank-"), 401),
        (format!("{header}.{body}."), 401),
        (signed(json!({ "aud": "another app" })), 401),
    ] {
        assert_eq!(verdict_on(&host, &token).await.0, status, "{token}");
    }
}

#[tokio::test]
async fn a_tokens_header_may_have_fields_of_the_issuers_own() {
    let host = guarded("{ jwt: [{ issuer: shop, secret: '${SECRET}' }] }").start().await;
    let parts = [json!({ "alg": "HS256", "made": 1, "by": { "tool": "x" } }), claims(json!({}))];
    let message = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = EncodingKey::from_secret(SECRET.as_bytes()).unwrap();
    let signature = jsonwebtoken::crypto::sign(message.as_bytes(), &key, jsonwebtoken::Algorithm::HS256).unwrap();
    assert_eq!(verdict_on(&host, &format!("{message}.{signature}")).await.0, 200);
}
