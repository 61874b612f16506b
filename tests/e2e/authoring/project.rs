//! A project in a temporary folder, far from the checkout.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::support::{binary, succeeds};

pub struct Project {
    pub root: PathBuf,
    _parent: TempDir,
}

impl Project {
    pub fn new(language: &str) -> Project {
        let parent = TempDir::with_prefix("a folder ").unwrap();
        succeeds(binary().args(["new", "greeter", "--lang", language]).current_dir(&parent).output().unwrap());
        Project { root: parent.path().join("greeter"), _parent: parent }
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::write(self.root.join(file), text).unwrap();
    }

    pub fn run(&self, command: &mut Command) -> Output {
        // Shared, so that the SDK's dependencies are compiled once.
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", target).output().unwrap()
    }

    pub fn build(&self) -> Vec<u8> {
        succeeds(self.run(binary().arg("build")));
        std::fs::read(self.root.join("pipeline.wasm")).unwrap()
    }
}

#[track_caller]
pub fn refusal(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}
