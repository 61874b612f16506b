//! The built-in guests, from source.

use std::env;
use std::path::Path;
use std::process::{Command, exit};

const TARGET: &str = "wasm32-wasip2";
const GUESTS: [&str; 2] = ["agent", "documents"];

pub fn build(root: &Path, target_dir: &Path, out_dir: &Path) {
    for source in ["wit", "a2ui", "guests/sdk", "guests/built-in", "guests/Cargo.toml", "guests/Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    if !has_wasm_target() {
        fail(&format!("The built-in guests need Rust's {TARGET} target: run `rustup target add {TARGET}`."));
    }

    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo.current_dir(root.join("guests")).args(["build", "--release", "--target", TARGET]);
    cargo.arg("--target-dir").arg(target_dir);
    // Meant for the host's build.
    for name in ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(name);
    }
    for guest in GUESTS {
        cargo.args(["--package", guest]);
    }
    if !cargo.status().is_ok_and(|status| status.success()) {
        fail("The built-in guests did not build.");
    }
    for guest in GUESTS.map(|guest| format!("{guest}.wasm")) {
        let built = target_dir.join(TARGET).join("release").join(&guest);
        std::fs::copy(built, out_dir.join(&guest)).expect("cargo has just built the guest");
    }
}

fn has_wasm_target() -> bool {
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    printed.is_ok_and(|printed| Path::new(String::from_utf8_lossy(&printed.stdout).trim()).exists())
}

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(0)
}
