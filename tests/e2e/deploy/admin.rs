//! The admin listener, and how commands find it.

use std::os::unix::fs::PermissionsExt;

use http::Method;

use super::*;

#[tokio::test]
async fn every_call_needs_the_token_and_no_page_can_read_an_answer() {
    let host = setup(&yaml("app")).start().await;
    let (url, token) = (read(&host.setup, ".helix/admin-url"), read(&host.setup, ".helix/admin-token"));
    assert!(url.starts_with("http://127.0.0.1:") && !host.log().contains(&token));
    assert_eq!(host.setup.path(".helix/admin-token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let calls = [
        (Method::GET, "/deployments"),
        (Method::PUT, "/deployments/app"),
        (Method::DELETE, "/deployments/app"),
        (Method::OPTIONS, "/deployments/app"),
        (Method::POST, "/deployments/app/rollback"),
        (Method::POST, "/reload"),
    ];
    let client = client();
    for (method, path) in calls {
        for wrong in ["", "Bearer ", &format!("Bearer {}", &token[1..]), &format!("Basic {token}")] {
            let request = client.request(method.clone(), format!("{url}{path}")).header("authorization", wrong);
            assert_eq!(request.send().await.unwrap().status(), 401, "{method} {path} {wrong}");
        }
    }
    let request = admin_call(&host.setup, Method::GET, "/deployments").header("origin", "https://app.example");
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 200);
    assert!(response.headers().keys().all(|name| !name.as_str().starts_with("access-control")));
}

#[tokio::test]
async fn the_token_outlives_a_restart_and_is_never_sent_to_a_dead_hosts_port() {
    let setup = setup(&yaml("app"));
    assert_has(&refused(&setup, "list").await, "no host has used .helix");
    let mut host = setup.start().await;
    let token = read(&host.setup, ".helix/admin-token");
    host.restart().await;
    assert_eq!(read(&host.setup, ".helix/admin-token"), token);
    ok(&host.setup, "list").await;
    host.kill();
    assert_has(&refused(&host.setup, "list").await, "no longer running");

    std::fs::set_permissions(host.setup.path(".helix/admin-token"), PermissionsExt::from_mode(0o644)).unwrap();
    assert_has(&refused(&host.setup, "serve").await, "other users can read");
}

#[tokio::test]
async fn a_host_elsewhere_is_reached_by_its_url_and_token() {
    const TOKEN: &str = "a-token-of-the-operators-own";
    let admin = format!("admin: {{ listen: '127.0.0.1:${{PORT2}}', token: {TOKEN} }}");
    let host = setup(&yaml("app")).and(&admin).start().await;
    let deploy = format!("deploy blue.wasm --name app --admin {}", host.url2("/"));
    assert_has(&refused(&setup(""), &deploy).await, "HELIX_ADMIN_TOKEN");
    let stranger = setup("").env("HELIX_ADMIN_TOKEN", "not-the-token-of-that-host");
    // More than the sockets hold, so that the host hangs up in mid-upload.
    write(&stranger, "blue.wasm", vec![0; 32 << 20]);
    assert_has(&refused(&stranger, &deploy).await, "has another admin token");
    ok(&setup("").env("HELIX_ADMIN_TOKEN", TOKEN), &deploy).await;
    assert_eq!(version(&host).await, "blue");

    assert_has(&setup("admin: { token: short }").mistake().await, "helix.yaml:1: an admin token must be 16");
    assert_has(&setup("admin: { listen: 'localhost' }").mistake().await, "must be HOST:PORT");
}

#[tokio::test]
async fn hosts_that_share_a_folder_share_deployments_and_are_told_apart() {
    let first = setup(&yaml("app")).start().await;
    let second = setup(&yaml("app")).env("HELIX_DATA_DIR", first.setup.path(".helix").display()).start().await;
    assert_has(&refused(&first.setup, "reload").await, "several hosts use .helix; choose one with --admin http");
    ok(&first.setup, &format!("deploy blue.wasm --name app --admin {}", read(&first.setup, ".helix/admin-url"))).await;
    eventually("the other host to follow", async || status(&second).await == 200).await;
    drop(second);
    ok(&first.setup, "reload").await;
}
