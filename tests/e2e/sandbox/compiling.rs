//! What may be compiled, the child that compiles it, and the cache of native code.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use helix_sandbox::Compiler;
use helix_wasm_host::app::COMPILE_COMMAND;

use super::serving;
use crate::support::*;

#[tokio::test]
async fn a_component_that_needs_more_than_the_sandbox_has_is_refused() {
    let instances =
        |module: &str, count| format!("(core module $m {module}) {}", "(core instance (instantiate $m))".repeat(count));
    let import = |name: &str| format!(r#"(import "{name}" (instance (export "f" (func))))"#);
    let is_only_no_pipeline = "no export";
    for (component, reason) in [
        (instances("", 32), is_only_no_pipeline),
        (instances("", 33), "33 core module instances"),
        (instances("(memory 1) (table 20000 funcref)", 2), is_only_no_pipeline),
        (instances("(memory 1)", 3), "memories"),
        (instances("(table 1 funcref)", 4), is_only_no_pipeline),
        (instances("(table 1 funcref)", 5), "tables"),
        (instances("(table 20001 funcref)", 1), "20000"),
        (instances("(memory i64 1)", 1), "memory64"),
        (instances("(memory 1 1 shared)", 1), "threads"),
        (instances("(type (struct))", 1), "gc"),
        (instances("(tag)", 1), "exceptions"),
        ("(core func (canon thread.index))".to_owned(), "threading"),
        (import("wasi:sockets/types@0.3.0"), "imports instance `wasi:sockets"),
        (import("wasi:filesystem/preopens@0.3.0"), "imports instance `wasi:filesystem"),
    ] {
        let mistake = serving(&wat::parse_str(format!("(component {component})")).unwrap(), "").mistake().await;
        assert!(mistake.contains(reason), "{component:.80}: {mistake}");
    }
}

/// `echo` with an empty cache of its own, in the folder `cache`.
fn with_own_cache() -> Setup {
    serving(&built("echo"), "").env("HELIX_CACHE_DIR", "cache")
}

async fn compiled_file(setup: &Setup) -> PathBuf {
    succeeds(setup.run(&["check"]).await);
    std::fs::read_dir(setup.path("cache")).unwrap().next().unwrap().unwrap().path()
}

#[tokio::test]
async fn native_code_comes_only_from_a_private_cache() {
    let setup = with_own_cache();
    let native = std::fs::read(compiled_file(&setup).await).unwrap();
    assert!(serving(&native, "").mistake().await.contains("is not a WebAssembly component"));
    assert_eq!(setup.path("cache").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    std::fs::set_permissions(setup.path("cache"), PermissionsExt::from_mode(0o770)).unwrap();
    assert!(setup.mistake().await.contains("only this user may own it or write to it"));
}

#[tokio::test]
async fn a_cached_file_that_was_cut_short_is_compiled_again() {
    let setup = with_own_cache();
    let file = std::fs::File::options().write(true).open(compiled_file(&setup).await).unwrap();
    file.set_len(5000).unwrap();
    assert_eq!(setup.start().await.say("hi").await.text(), "hi");
}

#[tokio::test]
#[ignore = "needs the right to make a mount namespace: make test-all"]
async fn the_cache_may_be_on_a_noexec_mount() {
    let script = "mkdir cache && mount -t tmpfs -o noexec,mode=700 none cache && exec \"$0\" serve";
    let unshare = ["--map-root-user", "--mount", "sh", "-c", script, BINARY];
    let host = with_own_cache().program("unshare".as_ref()).start_with(&unshare).await;
    assert_eq!(host.say("hi").await.text(), "hi");
}

#[tokio::test]
#[ignore = "needs the right to make a mount namespace: make test-all"]
async fn a_full_disk_is_not_blamed_on_the_component() {
    let script = "mkdir cache && mount -t tmpfs -o size=4k,mode=700 none cache && exec \"$0\" check";
    let setup = with_own_cache().program("unshare".as_ref());
    let output = setup.run(&["--map-root-user", "--mount", "sh", "-c", script, BINARY]).await;
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("could not be loaded: its compiled code was not saved: No space"), "{message}");
}

#[tokio::test]
async fn the_compiler_limits_itself_before_it_reads_a_component() {
    let mut child = tokio::process::Command::from(binary());
    let child = child.arg(COMPILE_COMMAND).stdin(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    eventually("the limits", async || {
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", child.id().unwrap())).unwrap();
        let limits = Vec::from_iter(limits.split_whitespace()).join(" ");
        ["cpu time 600 ", "data size 4294967296 ", "core file size 0 "].iter().all(|limit| limits.contains(limit))
    })
    .await;
}

/// Why `echo` does not load when this program stands in for the compiler.
async fn refusal_from(program: &str, argument: &'static str) -> String {
    let cache = tempfile::tempdir().unwrap();
    let sandbox = embedded::sandbox(Compiler { program: program.into(), argument }, cache.path().join("c"));
    let refusal = sandbox.load(&built("echo")).await.err().unwrap();
    assert_eq!(std::fs::read_dir(cache.path().join("c")).unwrap().count(), 0);
    refusal.to_string()
}

#[tokio::test]
async fn the_compiler_gets_no_environment() {
    // It fails for a variable that is not set. If it succeeded, the fault would be in what it printed.
    assert_eq!(refusal_from("/usr/bin/printenv", "PATH").await, "does not compile: exit status: 1");
}

#[tokio::test]
async fn a_compiler_that_meets_a_limit_refuses_its_component_and_leaves_nothing() {
    let out_of_time = "-Ssh -c 'ulimit -c 0; ulimit -St 1; while :; do :; done'";
    assert_eq!(refusal_from("/usr/bin/env", out_of_time).await, "does not compile: it took more than 600 s of CPU");

    let out_of_memory = format!("-Ssh -c 'ulimit -d 12000; exec {BINARY} {COMPILE_COMMAND}'");
    let refusal = refusal_from("/usr/bin/env", out_of_memory.leak()).await;
    assert!(refusal.starts_with("does not compile: "), "{refusal}");
}
