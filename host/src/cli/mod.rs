//! The command line.

mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::app::{COMPILE_COMMAND, ConfigFile, Folders};

/// Serves LLM agents to front ends over AG-UI and A2UI, with every pipeline in a WASI sandbox.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  helix-wasm-host serve --config helix.yaml")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the workflows of a YAML file, or one component
    #[command(after_help = "Examples:\n  helix-wasm-host serve --config helix.yaml\n  helix-wasm-host serve echo.wasm")]
    Serve(Setup),
    /// Find the mistakes in a YAML file, and say where each endpoint leads
    #[command(after_help = "Example:\n  helix-wasm-host check --config helix.yaml")]
    Check(Setup),
    #[command(name = COMPILE_COMMAND, hide = true)]
    Compile,
}

#[derive(Args)]
struct Setup {
    /// A YAML file, or a component to serve on loopback with no YAML and no grants
    #[arg(conflicts_with = "config")]
    file: Option<PathBuf>,
    /// The YAML file
    #[arg(long, short, value_name = "FILE", default_value = "helix.yaml")]
    config: PathBuf,
    #[command(flatten)]
    folders: FolderArgs,
}

#[derive(Args)]
struct FolderArgs {
    /// Where threads and deployments are kept
    #[arg(long, env = "HELIX_DATA_DIR", value_name = "DIR", default_value = ".helix")]
    data_dir: PathBuf,
    /// Where compiled components are kept [default: DATA_DIR/cache]
    #[arg(long, env = "HELIX_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl Setup {
    fn open(&self) -> anyhow::Result<ConfigFile> {
        ConfigFile::open(self.file.as_ref().unwrap_or(&self.config))
    }
}

impl FolderArgs {
    fn folders(&self) -> Folders {
        let cache = self.cache_dir.clone().unwrap_or_else(|| self.data_dir.join("cache"));
        Folders { data: self.data_dir.clone(), cache }
    }
}

pub fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Serve(setup) => block_on(serve::serve(&setup)),
        Command::Check(setup) => block_on(serve::check(&setup)),
        Command::Compile => helix_sandbox::compile_stdin_to_stdout().map_err(anyhow::Error::msg),
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    crate::telemetry::init_log();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}
