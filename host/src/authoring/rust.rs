//! Building with Cargo.

use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::toolchain::Toolchain;

const TARGET: &str = "wasm32-wasip2";

pub fn build(root: &Path, component: &Path) -> anyhow::Result<()> {
    let tools = Toolchain { root, how_to_get: "get Rust from https://rustup.rs" };
    let libraries = tools.run(tools.command("rustc").args(["--print", "target-libdir", "--target", TARGET]))?;
    ensure!(
        Path::new(libraries.trim()).exists(),
        "Rust's {TARGET} target is missing: run `rustup target add {TARGET}`"
    );

    let arguments = ["build", "--release", "--target", TARGET, "--message-format", "json-render-diagnostics"];
    let messages = tools.run(tools.command("cargo").args(arguments))?;
    let messages: Vec<Value> = messages.lines().filter_map(|line| line.parse().ok()).collect();
    let files = messages.iter().filter_map(|message| message["filenames"].as_array()).flatten();
    let built: Vec<_> = files.filter_map(Value::as_str).filter(|file| file.ends_with(".wasm")).collect();
    ensure!(
        built.len() == 1,
        "Cargo built {} components here, not one. Build in the folder of a package with `crate-type = [\"cdylib\"]`",
        built.len()
    );
    std::fs::copy(built[0], component).with_context(|| format!("cannot copy {}", built[0]))?;
    Ok(())
}
