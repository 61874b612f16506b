//! The binary as people get it, far from the checkout.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::*;

async fn assert_works_by_itself(binary: &Path) {
    let model = ScriptedModel::saying(&["Hello"]).await;
    let setup = Setup::agent(&model, "").program(binary);
    succeeds(setup.run(&["new", "mine", "--lang", "rust"]).await);
    assert!(setup.path("mine/helix.yaml").exists());
    assert_eq!(setup.start().await.say("hi").await.text(), "Hello");
}

#[tokio::test]
#[ignore = "builds a release: make test-all"]
async fn from_the_archive_and_with_cargo() {
    let folder = TempDir::new().unwrap();
    let run = |command: &mut Command| succeeds(command.current_dir(&folder).output().unwrap());

    let printed = run(Command::new("make").args(["--silent", "dist", "-C"]).arg(project_root()));
    let archive = project_root().join(printed.lines().last().unwrap());
    run(Command::new("tar").arg("xf").arg(archive).arg("--strip-components=1"));
    assert!(folder.path().join("completions/helix-wasm-host.bash").exists());
    assert_works_by_itself(&folder.path().join("helix-wasm-host")).await;

    // This installs the last commit. A debug build proves the same as a release, many minutes sooner.
    let source = format!("file://{}", project_root().display());
    let arguments = ["install", "--locked", "--debug", "--git", &source, "--root", "installed", "--target-dir"];
    run(Command::new("cargo").args(arguments).arg(folder.path().join("target")));
    assert_works_by_itself(&folder.path().join("installed/bin/helix-wasm-host")).await;
}
