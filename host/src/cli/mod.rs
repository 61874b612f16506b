//! The command line.

mod args;
mod component;
mod deploy;
mod dev;
mod progress;
mod run;
mod serve;
mod sessions;

use std::io::Write;
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;

use crate::app::COMPILE_COMMAND;
use crate::config::Config;
use args::{RunningHost, Setup};

const PROGRAM: &str = "helix-wasm-host";

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let wit = include_str!("../../../wit/pipeline.wit").lines().find_map(|line| line.strip_prefix("package "));
    let wit = wit.unwrap_or_default().trim_end_matches(';');
    format!("{} (Wasmtime {}, WIT {wit})", env!("CARGO_PKG_VERSION"), helix_sandbox::Compiler::WASMTIME_VERSION)
});

/// Serves LLM agents to front ends over AG-UI and A2UI, with every pipeline in a WASI sandbox.
#[derive(Parser)]
#[command(name = PROGRAM, version = VERSION.as_str(), after_help = examples(&["serve --config helix.yaml", "help serve"]))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a project: a pipeline, its YAML and a test
    #[command(after_help = examples(&["new triage", "new triage --lang python"]))]
    New(crate::authoring::NewArgs),
    /// Build a project into its pipeline.wasm
    #[command(after_help = examples(&["build", "build ../triage"]))]
    Build(crate::authoring::BuildArgs),
    /// Build and serve a project, and swap in a new build on each save
    #[command(after_help = examples(&["dev", "dev ../triage"]))]
    Dev(dev::DevArgs),
    /// Serve the workflows of a YAML file, or one component
    #[command(after_help = examples(&["serve --config helix.yaml", "serve echo.wasm"]))]
    Serve {
        #[command(flatten)]
        setup: Setup,
        /// Print the playground's address, which holds the admin token
        #[arg(long)]
        playground: bool,
    },
    /// Find the mistakes in a YAML file, and say where each endpoint leads
    #[command(after_help = examples(&["check --config helix.yaml"]))]
    Check(Setup),
    /// Send one message to a pipeline, agent or workflow, and print the answer as it comes
    #[command(after_help = examples(&["run echo.wasm 'Hello there'", "run agent://helper 'Sum this up' --file report.pdf"]))]
    Run(run::RunArgs),
    /// Show what a component imports, and what it needs granted
    #[command(after_help = examples(&["inspect triage.wasm", "inspect oci://registry.example.com/team/triage:1.0"]))]
    Inspect(component::InspectArgs),
    /// Make a component the live version of a name, on a running host
    #[command(after_help = examples(&["deploy triage.wasm --name triage", "deploy triage.wasm --admin https://admin.example.com"]))]
    Deploy(deploy::DeployArgs),
    /// List a running host's deployed names and their versions
    #[command(after_help = examples(&["list --data-dir /var/lib/helix"]))]
    List(deploy::ListArgs),
    /// Put an earlier version of a name back into service
    #[command(after_help = examples(&["rollback triage", "rollback triage --to 3f9a1c"]))]
    Rollback(deploy::RollbackArgs),
    /// Remove a deployed name and all its versions
    #[command(after_help = examples(&["remove triage"]))]
    Remove(deploy::NameArgs),
    /// Publish a component to an OCI registry, and print the `source` that pins it
    ///
    /// The login comes from `deploy.registries` in the YAML, or from HELIX_REGISTRY_USERNAME and HELIX_REGISTRY_PASSWORD.
    #[command(after_help = examples(&["push triage.wasm oci://registry.example.com/team/triage:1.0"]))]
    Push(component::PushArgs),
    /// Have a running host read its YAML again, as SIGHUP does
    #[command(after_help = examples(&["reload --data-dir /var/lib/helix"]))]
    Reload(RunningHost),
    /// List, show, export, erase or move the stored threads
    #[command(after_help = examples(&["sessions list", "sessions export --owner key:ada > ada.jsonl"]))]
    Sessions(sessions::SessionsArgs),
    /// Print the JSON Schema of the YAML, for an editor
    #[command(after_help = examples(&["schema > helix.schema.json"]))]
    Schema,
    /// Print a shell's completions for this program
    #[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/helix-wasm-host"]))]
    Completions {
        /// The shell to write them for
        shell: clap_complete::Shell,
    },
    #[command(name = COMPILE_COMMAND, hide = true)]
    Compile,
}

fn examples(lines: &[&str]) -> String {
    let heading = if lines.len() == 1 { "Example:" } else { "Examples:" };
    lines.iter().fold(heading.to_owned(), |text, line| format!("{text}\n  {PROGRAM} {line}"))
}

pub fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// As when the output is piped into `head`.
fn reader_left(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::New(args) => crate::authoring::new(args),
        Command::Build(args) => crate::authoring::build(args).map(|built| eprintln!("Built {}", built.display())),
        Command::Dev(args) => block_on(dev::dev(args)),
        Command::Serve { setup, playground } => block_on(serve::serve(&setup, playground)),
        Command::Check(setup) => block_on(serve::check(&setup)),
        Command::Run(args) => block_on(run::run(args)),
        Command::Inspect(args) => block_on(component::inspect(args)),
        Command::Deploy(args) => block_on(deploy::deploy(args)),
        Command::List(args) => block_on(deploy::list(args)),
        Command::Rollback(args) => block_on(deploy::rollback(args)),
        Command::Remove(args) => block_on(deploy::remove(args)),
        Command::Push(args) => block_on(component::push(args)),
        Command::Reload(host) => block_on(deploy::reload(&host)),
        Command::Sessions(args) => block_on(sessions::run(args)),
        Command::Schema => Ok(writeln!(std::io::stdout(), "{:#}", schemars::schema_for!(Config).as_value())?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), PROGRAM, &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::Compile => helix_sandbox::compile_stdin_to_stdout().map_err(anyhow::Error::msg),
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    crate::telemetry::init_log();
    // With one core there is no work to steal, and the simpler scheduler wakes tasks more cheaply.
    let has_one_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1);
    let mut builder = if has_one_core { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    crate::telemetry::finish_log();
    result
}
