use super::*;

const AUTH: &str = "{ jwt: [{ issuer: shop, secret: '${SECRET}' }], cookie: session }";

#[tokio::test]
async fn a_cookie_counts_only_from_a_named_page() {
    let host = guarded(AUTH).start().await;
    let cookie = format!("greeting=héllo; my-session=x; session={}", signed(json!({})));
    let own =
        |destination, page| vec![("sec-fetch-site", "same-origin"), ("sec-fetch-dest", destination), ("referer", page)];
    for (headers, status) in [
        (vec![("origin", APP)], 200),
        (own("empty", "https://app.example.com/chat"), 200),
        (vec![("origin", "https://other.example.com")], 401),
        (vec![("origin", "null")], 401),
        (vec![("referer", APP)], 401),
        (own("image", APP), 401),
        (own("empty", "https://other.example.com/"), 401),
        (vec![], 401),
    ] {
        let request = client().get(host.url("/info")).header("cookie", cookie.as_bytes());
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        assert_eq!(verdict(request).await.0, status, "{headers:?}");
    }
}

#[tokio::test]
async fn signing_in_takes_a_valid_token() {
    let host = guarded(AUTH).start().await;
    let response = client().post(host.url2("/sign-in")).bearer_auth("wrong").send().await.unwrap();
    assert_eq!(response.status(), 401);
    assert!(!response.headers().contains_key("set-cookie"));
}

#[tokio::test]
#[ignore = "needs Node and Chromium: make test-all"]
async fn event_source_signs_in_with_nothing_secret_in_a_url() {
    let page = serve(axum::Router::new().fallback(async || axum::response::Html("<title>app</title>"))).await;
    // Another site than the host's, so that the cookie is a third party's.
    let page = page.replace("127.0.0.1", "localhost");
    let setup = guarded(AUTH);
    let yaml = std::fs::read_to_string(setup.path("helix.yaml")).unwrap().replace(APP, &page);
    let host = setup.file("helix.yaml", yaml).env("RUST_LOG", "debug").start().await;
    let token = signed(json!({}));
    node("tests/clients/browser/event-source.mjs", &[&page, &host.url2(""), &token]).await;
    assert!(!host.log().contains(&token));
}
