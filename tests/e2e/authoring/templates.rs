//! From `new` to an answer, in each language.

use std::process::Command;

use super::project::{Project, refusal};
use super::tour;
use crate::support::{Setup, binary, succeeds};

/// The template's YAML grants nothing, so a deploy also shows that the build imports nothing that needs a grant.
async fn builds_passes_its_test_and_answers(project: &Project, test: &[&str], passed: &str) {
    let component = project.build();
    let output = project.run(Command::new(test[0]).args(&test[1..]));
    let printed = String::from_utf8_lossy(&output.stderr).into_owned() + &succeeds(output);
    assert!(printed.contains(passed), "{printed}");

    let yaml = std::fs::read_to_string(project.root.join("helix.yaml")).unwrap().replace("4100", "${PORT}");
    let served = Setup::new(&yaml).file("pipeline.wasm", &component).start().await;
    assert_eq!(served.say("ping").await.text(), "Hello! You said: ping");

    let host = Setup::new(&yaml.replace("./pipeline.wasm", "greeter")).file("new.wasm", &component).start().await;
    succeeds(host.setup.run(&["deploy", "new.wasm", "--name", "greeter"]).await);
    assert_eq!(host.say("pong").await.text(), "Hello! You said: pong");
}

/// One test, since two Rust projects would overwrite each other's component in the shared target folder.
#[tokio::test]
async fn rust_template_and_tour() {
    let project = Project::new("rust");
    builds_passes_its_test_and_answers(&project, &["cargo", "test"], "1 passed").await;
    project.write("src/lib.rs", include_str!("guests/tour.rs"));
    tour::rust_sdk(&tour::serve(project.build()).await).await;
}

#[tokio::test]
#[ignore = "needs Python: make test-all"]
async fn python_template() {
    builds_passes_its_test_and_answers(&Project::new("python"), &["python3", "-m", "unittest"], "Ran 1 test").await;
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn js_template() {
    builds_passes_its_test_and_answers(&Project::new("js"), &["npm", "test"], "pass 1").await;
}

#[test]
fn new_overwrites_nothing_and_explains_a_bad_name() {
    let project = Project::new("js");
    project.write("pipeline.js", "mine");
    assert!(refusal(project.run(binary().args(["new", "."]))).contains("exists already"));
    assert_eq!(std::fs::read_to_string(project.root.join("pipeline.js")).unwrap(), "mine");
    assert!(refusal(project.run(binary().args(["new", "My Bot"]))).contains("as in `my-pipeline`"));
}

#[test]
fn build_says_how_to_get_a_missing_toolchain() {
    for (language, source) in [("rust", "rustup.rs"), ("python", "python.org"), ("js", "nodejs.org")] {
        let project = Project::new(language);
        let message = refusal(project.run(binary().arg("build").env("PATH", &project.root)));
        assert!(message.contains("is not installed") && message.contains(source), "{message}");
    }
}

#[test]
fn build_names_the_command_that_adds_the_wasm_target() {
    let project = Project::new("rust");
    project.write("rustc", "#!/bin/sh\necho /no/such/folder\n");
    succeeds(project.run(Command::new("chmod").args(["+x", "rustc"])));
    assert_eq!(
        refusal(project.run(binary().arg("build").env("PATH", &project.root))),
        "error: Rust's wasm32-wasip2 target is missing: run `rustup target add wasm32-wasip2`\n"
    );
}
