//! Compiling in a child process, and the cache of what it made.
//!
//! Wasmtime does not promise that compiling ends or stays small, so the serving process never does it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use rustix::process::{Resource, Rlimit, Signal};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::sync::Mutex;
use wasmtime::Engine;
use wasmtime::component::Component;
use wasmtime::error::Context;

use crate::Sandbox;

/// Three times a Python guest with packages.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;
/// A Python guest takes 30 s of CPU and 1 GiB. Counted in CPU time, so that a busy host refuses no
/// more than an idle one, and so that a child whose parent was killed still ends.
const COMPILE_CPU: Duration = Duration::from_secs(600);
/// For a child that is stuck without using any.
const COMPILE_TIME: Duration = Duration::from_secs(3600);
/// Half the share of a serving thread: traffic comes first, yet a busy host can still be given a fix.
const COMPILE_NICENESS: i32 = 3;
const COMPILE_MEMORY: u64 = 4 << 30;

/// Room for twenty Python guests. Past it, those longest unused are compiled again when needed.
const CACHE_BYTES: u64 = 2 << 30;
/// Clears out what earlier releases compiled, and files that were rebuilt.
const CACHE_TIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Takes under a millisecond, which is how long other tasks on the thread then wait.
const HASHED_AT_ONCE: usize = 256 << 10;

/// How the child tells a fault of the machine from one of the component.
const NOT_SAVED: &str = "its compiled code was not saved";

/// The magic number and version that open a component; a core module has another version.
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";

/// Each reads as the end of "the file ...".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("is larger than {} MiB", MAX_COMPONENT_BYTES >> 20)]
    TooLarge,
    #[error("is not a WebAssembly component; build it with `helix-wasm-host build`")]
    NotWasm,
    #[error("is a core WebAssembly module, not a component; build it for the target wasm32-wasip2")]
    CoreModule,
    #[error("does not compile: {0}")]
    Invalid(String),
    #[error("does not fit the helix:pipeline world: {0}")]
    WrongWorld(String),
    #[error("could not be loaded: {0}")]
    Host(String),
}

impl LoadError {
    pub(crate) fn host(error: impl std::fmt::Display) -> Self {
        LoadError::Host(format!("{error:#}"))
    }
}

/// A command that runs [`compile_stdin_to_stdout`].
pub struct Compiler {
    pub program: PathBuf,
    pub argument: &'static str,
}

impl Compiler {
    /// Wasmtime gives its version nowhere else.
    pub const WASMTIME_VERSION: &str = wasmtime::component::__internal::wasmtime_environ::VERSION;
}

/// The child's side: limits itself, then compiles.
pub fn compile_stdin_to_stdout() -> Result<(), String> {
    fn compile() -> wasmtime::Result<()> {
        for (resource, most) in
            [(Resource::Data, COMPILE_MEMORY), (Resource::Cpu, COMPILE_CPU.as_secs()), (Resource::Core, 0)]
        {
            let Rlimit { current, maximum } = rustix::process::getrlimit(resource);
            let current = Some(current.unwrap_or(u64::MAX).min(most));
            rustix::process::setrlimit(resource, Rlimit { current, maximum })?;
        }
        crate::cpu::lower_priority(COMPILE_NICENESS);
        let mut wasm = Vec::new();
        std::io::stdin().read_to_end(&mut wasm)?;
        let compiled = Engine::new(&crate::engine::for_compiling())?.precompile_component(&wasm)?;
        std::io::stdout().write_all(&compiled).context(NOT_SAVED)
    }
    compile().map_err(|error| format!("{error:#}"))
}

impl Sandbox {
    /// Removes the compiled code of the component with this SHA-256. Guests that are loaded keep theirs.
    pub fn forget(&self, digest: &str) {
        if digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            _ = std::fs::remove_file(self.cache.path(digest));
        }
    }
}

pub(crate) struct Cache {
    engine: Engine,
    dir: PathBuf,
    /// Changes with Wasmtime's version, its settings and the processor.
    compatibility: u64,
    /// One child at a time: it uses every core, and its memory limit is not multiplied.
    compiler: Mutex<Compiler>,
}

impl Cache {
    pub fn new(engine: &Engine, dir: PathBuf, compiler: Compiler) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Cache { engine: engine.clone(), dir, compatibility: hasher.finish(), compiler: Mutex::new(compiler) }
    }

    pub async fn component(&self, wasm: &[u8]) -> Result<Component, LoadError> {
        match wasm {
            _ if wasm.len() > MAX_COMPONENT_BYTES => return Err(LoadError::TooLarge),
            _ if wasm.starts_with(COMPONENT_HEADER) => {}
            [0, b'a', b's', b'm', ..] => return Err(LoadError::CoreModule),
            _ => return Err(LoadError::NotWasm),
        }
        self.make_private_dir().map_err(|error| LoadError::Host(format!("{}: {error}", self.dir.display())))?;
        let path = self.path(&digest(wasm).await);
        if let Ok(component) = self.open(&path) {
            _ = std::fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(component);
        }
        let compiler = self.compiler.lock().await;
        if let Ok(component) = self.open(&path) {
            return Ok(component);
        }
        self.compile(&compiler, wasm, &path).await?;
        // What is left to fail is the pool's check of the component's share.
        self.open(&path).map_err(|error| LoadError::Invalid(format!("{error:#}")))
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.dir.join(format!("{digest}-{:016x}.cwasm", self.compatibility))
    }

    fn make_private_dir(&self) -> std::io::Result<()> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        let dir = std::fs::metadata(&self.dir)?;
        if dir.uid() != rustix::process::geteuid().as_raw() || dir.mode() & 0o022 != 0 {
            return Err(std::io::Error::other("it holds native code, so only this user may own it or write to it"));
        }
        Ok(())
    }

    #[expect(unsafe_code, reason = "loading compiled code cannot be made safe by Wasmtime")]
    fn open(&self, path: &Path) -> wasmtime::Result<Component> {
        // SAFETY: only this user can write to the folder, `compile` alone does, and it replaces a
        // file by renaming, so a mapped file never changes.
        unsafe {
            // A file cannot be mapped as code from a `noexec` mount, as systemd gives a dynamic user.
            Component::deserialize_file(&self.engine, path)
                .or_else(|_| Component::deserialize(&self.engine, std::fs::read(path)?))
        }
    }

    async fn compile(&self, compiler: &Compiler, wasm: &[u8], path: &Path) -> Result<(), LoadError> {
        tracing::info!("Compiling a component of {} KiB, which is done once", wasm.len() >> 10);
        let compiled = tempfile::NamedTempFile::with_suffix_in(".cwasm", &self.dir).map_err(LoadError::host)?;
        let mut child = tokio::process::Command::new(&compiler.program)
            .arg(compiler.argument)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(compiled.reopen().map_err(LoadError::host)?)
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(LoadError::host)?;
        let finished = async {
            if let Some(mut stdin) = child.stdin.take() {
                // A child that died early says why in its exit status.
                _ = stdin.write_all(wasm).await;
            }
            child.wait_with_output().await
        };
        let output = tokio::time::timeout(COMPILE_TIME, finished)
            .await
            .map_err(|_| LoadError::Invalid(format!("it took more than {} s", COMPILE_TIME.as_secs())))?
            .map_err(LoadError::host)?;
        if output.status.signal() == Some(Signal::XCPU.as_raw()) {
            return Err(LoadError::Invalid(format!("it took more than {} s of CPU", COMPILE_CPU.as_secs())));
        }
        if !output.status.success() {
            let reason = String::from_utf8_lossy(&output.stderr);
            let reason = reason
                .trim_start_matches("error: ")
                .lines()
                .next()
                .map_or_else(|| output.status.to_string(), str::to_owned);
            return Err(if reason.starts_with(NOT_SAVED) {
                LoadError::Host(reason)
            } else {
                LoadError::Invalid(reason)
            });
        }
        let (dir, path) = (self.dir.clone(), path.to_owned());
        let keep = move || {
            prune(&dir);
            compiled.as_file().sync_all()?;
            compiled.persist(path).map(drop).map_err(|error| error.error)
        };
        tokio::task::spawn_blocking(keep).await.map_err(LoadError::host)?.map_err(LoadError::host)
    }
}

async fn digest(wasm: &[u8]) -> String {
    let mut hasher = Sha256::new();
    for piece in wasm.chunks(HASHED_AT_ONCE) {
        hasher.update(piece);
        tokio::task::yield_now().await;
    }
    hex::encode(hasher.finalize())
}

/// A file's time of change is when it was last loaded.
fn prune(dir: &Path) {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let compiled = files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == "cwasm"));
    let measure = |path: PathBuf| {
        let file = path.metadata().ok()?;
        Some((file.modified().ok()?.elapsed().unwrap_or_default(), file.len(), path))
    };
    let mut files: Vec<_> = compiled.filter_map(measure).collect();
    files.sort();
    let mut total = 0;
    for (unused_for, size, path) in files {
        total += size;
        if total > CACHE_BYTES || unused_for > CACHE_TIME {
            _ = std::fs::remove_file(path);
        }
    }
}
