//! What the tests share: the real binary, a scripted model, and a client that reads event streams.

pub mod embedded;
mod host;
mod model;
mod stream;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

pub use host::{Setup, TestHost};
pub use model::{Script, ScriptedModel};
pub use stream::{Events, Stream, client, run_input, user};

/// Generous, since tests share a busy machine. Nothing waits this long unless it is broken.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub const BINARY: &str = env!("CARGO_BIN_EXE_helix-wasm-host");

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder of every example and test guest, built if need be.
pub fn guests() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        succeeds(Command::new("make").arg("guests").current_dir(project_root()).output().unwrap());
        project_root().join("target/guests")
    });
    &FOLDER
}

pub fn built(guest: &str) -> Vec<u8> {
    std::fs::read(guests().join(guest).with_extension("wasm")).unwrap()
}

/// The binary, with none of the caller's settings, and with no service but the test's own in reach.
pub fn binary() -> Command {
    binary_at(Path::new(BINARY))
}

fn binary_at(program: &Path) -> Command {
    let mut command = Command::new(program);
    let is_setting = |name: &String| ["HELIX_", "OPENAI_", "ANTHROPIC_", "OTEL_"].iter().any(|it| name.starts_with(it));
    std::env::vars().map(|(name, _)| name).filter(is_setting).for_each(|name| _ = command.env_remove(name));
    command.env("HELIX_CACHE_DIR", shared_cache());
    command.envs(
        ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"].map(|name| (name, format!("http://127.0.0.1:{}", free_port()))),
    );
    command
}

fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled")
}

/// Gives stdout, or fails the test with all that the command printed.
#[track_caller]
pub fn succeeds(output: Output) -> String {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{}\n{stdout}\n{stderr}", output.status);
    stdout.into_owned()
}

/// Runs a script of the project's with Node, with the clients' telemetry off, and gives its stdout.
pub async fn node(script: &str, arguments: &[&str]) -> String {
    let script = project_root().join(script);
    let mut node = tokio::process::Command::new("node");
    node.arg(&script).args(arguments).current_dir(script.parent().unwrap()).kill_on_drop(true);
    node.envs([("COPILOTKIT_TELEMETRY_DISABLED", "true"), ("DO_NOT_TRACK", "1")]);
    succeeds(node.output().await.expect("node is not installed"))
}

/// A loopback port that nothing listens on. It lies below the range of outgoing connections, and
/// no other test of this process gets it.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let start = (std::process::id() % 20) * 1000;
    loop {
        let port = (10_000 + (start + u32::from(TAKEN.fetch_add(1, Ordering::Relaxed))) % 20_000) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Waits for something that happens in another process.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds().await {
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Serves a mock on loopback until the test ends, and gives its origin.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let listener = axum::serve::ListenerExt::tap_io(listener, |socket| _ = socket.set_nodelay(true));
    tokio::spawn(async { axum::serve(listener, router.layer(axum::extract::DefaultBodyLimit::disable())).await });
    origin
}

/// A thread id that is long enough to be private.
pub fn new_thread() -> String {
    uuid::Uuid::new_v4().to_string()
}
