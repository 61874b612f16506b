//! The example apps in Chromium, each against its own helix.yaml.

use std::path::Path;

use super::stage::Stage;
use super::*;

/// Serves a built app, and gives its origin.
async fn serve_folder(folder: &Path) -> String {
    let folder = folder.to_owned();
    let file = move |uri: http::Uri| async move {
        let path = folder.join(Some(&uri.path()[1..]).filter(|path| !path.is_empty()).unwrap_or("index.html"));
        let media_type = [("content-type", mime_guess::from_path(&path).first_or_octet_stream().to_string())];
        tokio::fs::read(path).await.map(|bytes| (media_type, bytes)).map_err(|_| http::StatusCode::NOT_FOUND)
    };
    serve(axum::Router::new().fallback(file)).await
}

async fn works_in_chromium(app: &str) {
    let (example, stage) = (project_root().join("examples").join(app), Stage::new().await);
    let setup = stage.behind(Setup::new(&std::fs::read_to_string(example.join("helix.yaml")).unwrap()));
    let mut build = tokio::process::Command::new("npm");
    build.args(["run", "build", "--", "--minify=false", "--outDir"]).arg(setup.path("app")).current_dir(example);
    succeeds(build.env("VITE_HELIX_URL", format!("http://127.0.0.1:{}", setup.port)).output().await.unwrap());
    let page = serve_folder(&setup.path("app")).await;
    let mut host = setup.env("APP_ORIGIN", &page).start().await;

    let (thread, screenshots) = (new_thread(), format!("{}/screenshots", env!("CARGO_TARGET_TMPDIR")));
    let visit = async |visit| {
        node("tests/clients/browser/chat.mjs", &[&page, &stage.controls, app, &thread, visit, &screenshots]).await
    };
    visit("first").await;
    host.restart().await;
    visit("second").await;
}

#[tokio::test]
#[ignore = "needs Node and Chromium: make test-all"]
async fn the_copilotkit_example_works() {
    works_in_chromium("copilotkit").await;
}

#[tokio::test]
#[ignore = "needs Node and Chromium: make test-all"]
async fn the_use_chat_example_works() {
    works_in_chromium("use-chat").await;
}
