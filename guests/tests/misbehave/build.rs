//! Without this a table declares its first size as its largest, and the host's limit is never met.

fn main() {
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("wasm32")) {
        println!("cargo::rustc-link-arg=--growable-table");
    }
}
