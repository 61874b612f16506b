//! The playground's A2UI renderer, from npm. Without npm the binary is built without it.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

const SOURCES: [&str; 4] = [".npmrc", "package.json", "package-lock.json", "renderer.js"];
const BUNDLE: &str = "bundle.js";

pub fn build(root: &Path, work_dir: &Path, out_dir: &Path) {
    let sources = root.join("playground/renderer");
    SOURCES.iter().for_each(|name| println!("cargo::rerun-if-changed={}", sources.join(name).display()));
    let bundle = bundle(&sources, work_dir).unwrap_or_else(|error| {
        println!("cargo::warning=The playground will show A2UI surfaces as JSON, since npm did not run: {error}");
        Vec::new()
    });
    fs::write(out_dir.join("renderer.js"), bundle).expect("OUT_DIR is writable");
}

fn bundle(sources: &Path, work_dir: &Path) -> io::Result<Vec<u8>> {
    let is_unchanged = |name: &&str| fs::read(sources.join(name)).ok() == fs::read(work_dir.join(name)).ok();
    let bundle = work_dir.join(BUNDLE);
    if !(bundle.exists() && SOURCES.iter().all(is_unchanged)) {
        _ = fs::remove_file(&bundle);
        fs::create_dir_all(work_dir)?;
        SOURCES.iter().try_for_each(|name| fs::copy(sources.join(name), work_dir.join(name)).map(drop))?;
        npm(work_dir, "ci --ignore-scripts --no-audit --no-fund --fetch-retries=0")?;
        npm(work_dir, &format!("exec --no -- esbuild renderer.js --bundle --minify --format=esm --outfile={BUNDLE}"))?;
    }
    fs::read(bundle)
}

fn npm(work_dir: &Path, arguments: &str) -> io::Result<()> {
    let status = Command::new("npm").args(arguments.split(' ')).current_dir(work_dir).status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) }
}
