//! `dev`, on a JavaScript project, which is the quickest to build.

use super::*;

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn a_save_is_served_and_a_broken_one_changes_nothing() {
    let setup = Setup::new("");
    ok(&setup, "new app --lang js").await;
    let edit = |setup: &Setup, file: &str, from: &str, to: &str| {
        let text = read(setup, file);
        assert_has(&text, from);
        write(setup, file, text.replace(from, to));
    };
    edit(&setup, "app/helix.yaml", "4100", "${PORT}");
    let host = setup.start_with(&["dev", "app"]).await;
    assert_has(&version(&host).await, "Hello");
    assert!(host.setup.path("app/.helix/admin-token").exists() && !host.setup.path(".helix").exists());

    edit(&host.setup, "app/helix.yaml", "greeting: Hello", "greeting: Ahoy");
    eventually("the new YAML", async || version(&host).await.contains("Ahoy")).await;
    edit(&host.setup, "app/pipeline.js", "yield exchange.text", "yield ]]");
    host.wait_for_log("Waiting for the next save").await;
    assert_has(&version(&host).await, "Ahoy");
    edit(&host.setup, "app/pipeline.js", "yield ]]", "yield 'Mended.'");
    eventually("the new build", async || version(&host).await.contains("Mended.")).await;
}
