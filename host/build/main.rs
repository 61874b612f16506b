//! Builds what the binary embeds.

mod guests;
mod renderer;

use std::path::{Path, PathBuf};

fn main() {
    // Relative, so that a checkout that is moved or copied with its target folder builds from its own files.
    let root = Path::new("..");
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // Work is done beside the profiles' folders, so that debug, release, clippy and `make guests` share it.
    let target_dir = out_dir.ancestors().nth(4).expect("OUT_DIR is TARGET/PROFILE/build/PACKAGE/out");
    guests::build(root, &target_dir.join("wasm"), &out_dir);
    renderer::build(root, &target_dir.join("renderer"), &out_dir);
    // Cargo does not see a file that is added to a folder that `include_dir!` reads.
    for folder in ["playground/page", "templates", "guests/js/src", "guests/python/helix"] {
        println!("cargo::rerun-if-changed={}", root.join(folder).display());
    }
}
