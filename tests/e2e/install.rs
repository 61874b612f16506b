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
async fn from_the_archive() {
    let archive =
        succeeds(Command::new("make").args(["--silent", "dist"]).current_dir(project_root()).output().unwrap());
    let archive = project_root().join(archive.lines().last().unwrap());
    let folder = TempDir::new().unwrap();
    let mut tar = Command::new("tar");
    succeeds(tar.arg("xf").arg(archive).arg("--strip-components=1").current_dir(&folder).output().unwrap());
    assert!(folder.path().join("completions/helix-wasm-host.bash").exists());
    assert_works_by_itself(&folder.path().join("helix-wasm-host")).await;
}

/// Installs the last commit. A debug build proves the same as a release, minutes sooner.
#[tokio::test]
#[ignore = "builds the host again: make test-all"]
async fn with_cargo_from_git() {
    let folder = TempDir::new().unwrap();
    let mut cargo = Command::new("cargo");
    cargo.args(["install", "--locked", "--debug", "--git", &format!("file://{}", project_root().display())]);
    cargo
        .arg("--root")
        .arg(folder.path())
        .arg("--target-dir")
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("install"));
    succeeds(cargo.current_dir(&folder).output().unwrap());
    assert_works_by_itself(&folder.path().join("bin/helix-wasm-host")).await;
}
