//! The manual's examples and links.

use std::path::PathBuf;

use regex::Regex;

use crate::support::*;

/// The README and every page under `docs/`, with their text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(project_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([project_root().join("README.md")]);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[tokio::test]
async fn every_yaml_example_is_a_valid_configuration() {
    let [example, component, variable] = [r"(?s)```yaml\n(.*?)```", r"\./([\w-]+\.wasm)", r"\$\{([A-Z_]+)\}"]
        .map(|pattern| Regex::new(pattern).unwrap());
    let mut count = 0;
    for (page, text) in pages() {
        for yaml in example.captures_iter(&text).map(|found| found[1].to_owned()) {
            let mut setup = Setup::new(&yaml);
            for name in component.captures_iter(&yaml).map(|found| found[1].to_owned()) {
                setup = setup.file(&name, std::fs::read(guests().join(&name)).expect(&name));
            }
            for name in variable.captures_iter(&yaml).map(|found| found[1].to_owned()) {
                setup = setup.env(&name, "a-secret-that-is-long-enough-0123456789");
            }
            let output = setup.run(&["check"]).await;
            assert!(output.status.success(), "{}\n{yaml}\n{}", page.display(), String::from_utf8_lossy(&output.stderr));
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} examples were found");
}

#[tokio::test]
async fn every_example_folder_has_a_valid_configuration() {
    let examples = project_root().join("examples");
    let folders = std::fs::read_dir(&examples).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    for file in folders.chain([examples.clone()]).map(|folder| folder.join("helix.yaml")) {
        succeeds(Setup::new("").run(&["check", file.to_str().unwrap()]).await);
    }
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    let link = Regex::new(r"\]\(([\w./-]+\.\w+|[\w./-]+/[\w./-]*)(#[\w-]+)?\)").unwrap();
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            assert!(page.with_file_name(&found[1]).exists(), "{} links to {}", page.display(), &found[1]);
        }
    }
}
