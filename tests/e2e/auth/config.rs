use super::*;

#[tokio::test]
async fn a_mistake_in_auth_stops_the_start() {
    for (auth, advice) in [
        ("null", "lets nobody in"),
        ("{}", "lets nobody in"),
        ("{ api-keys: [{ id: a, key: short }] }", "16 or more"),
        ("{ api-keys: [{ id: a, key: '${KEY}' }, { id: b, key: '${KEY}' }] }", "`a` has this key already"),
        ("{ api-keys: [{ id: a, key: '${KEY}', claims: [x] }] }", "must be a map"),
        ("{ jwt: [{ issuer: shop }] }", "either `jwks` or `secret`"),
        ("{ jwt: [{ issuer: shop, secret: short }] }", "32 or more"),
        ("{ jwt: [{ issuer: shop, secret: '-----BEGIN PUBLIC KEY-----${SECRET}' }] }", "by a `jwks` URL"),
        ("{ jwt: [{ issuer: 'a#b', secret: '${SECRET}' }] }", "`#`"),
        ("{ jwt: [{ issuer: shop, jwks: keys.json }] }", "whole URL"),
        ("{ jwt: [{ issuer: shop, secret: '${SECRET}' }], cookie: 'a b' }", "not a cookie's name"),
    ] {
        let mistake = guarded(auth).mistake().await;
        assert!(mistake.contains(advice) && mistake.contains("helix.yaml:3"), "{auth}: {mistake}");
        assert!(!mistake.contains(KEY) && !mistake.contains(SECRET), "{mistake}");
    }
}

#[tokio::test]
async fn auth_that_could_not_be_enforced_is_a_mistake() {
    for (uri, advice) in [("direct://ask", "move it there"), ("agui://127.0.0.1:${PORT}/", "add ?corsOrigin=")] {
        let auth = format!("{{ api-keys: [{{ id: a, key: {KEY} }}], cookie: session }}");
        let steps = "[log: { message: hi }]";
        let yaml = format!("workflows: [{{ id: w, trigger: {{ uri: '{uri}', auth: {auth} }}, steps: {steps} }}]");
        let mistake = Setup::new(&yaml).mistake().await;
        assert!(mistake.contains(advice), "{mistake}");
    }
}
