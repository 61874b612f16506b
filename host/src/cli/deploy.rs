//! The commands that change a running host.

use std::io::Write;
use std::path::PathBuf;

use anstream::println;
use anyhow::{Context, ensure};
use bytesize::ByteSize;
use clap::Args;
use helix_sandbox::{LoadError, MAX_COMPONENT_BYTES};

use super::args::RunningHost;
use super::progress::with_progress;
use crate::app::{Deployment, Switched};
use crate::deploy::{Component, Version, check_name, short};

#[derive(Args)]
pub struct DeployArgs {
    /// The component. A signature in FILE.minisig goes with it
    file: PathBuf,
    /// The name that pipelines have as their `source` [default: the file's, less .wasm]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    host: RunningHost,
}

#[derive(Args)]
pub struct NameArgs {
    /// A name that was given to `deploy`
    name: String,
    #[command(flatten)]
    host: RunningHost,
}

#[derive(Args)]
pub struct RollbackArgs {
    #[command(flatten)]
    of: NameArgs,
    /// The first digits of any version that `list` shows [default: the one that was live before]
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
}

#[derive(Args)]
pub struct ListArgs {
    /// Print JSON, with whole digests
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: RunningHost,
}

pub async fn deploy(DeployArgs { file, name, host }: DeployArgs) -> anyhow::Result<()> {
    let name = name.unwrap_or_else(|| file.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    check_name(&name)?;
    let (component, client) = (Component::read(&file).await?, host.client()?);
    ensure!(component.wasm.len() <= MAX_COMPONENT_BYTES, "{} {}", file.display(), LoadError::TooLarge);
    let doing = format!("Sending {} for the host to compile", ByteSize(component.wasm.len() as u64));
    let switched = with_progress(&doing, client.deploy(&name, component)).await;
    report(&name, &switched.with_context(|| format!("cannot deploy {}", file.display()))?);
    Ok(())
}

pub async fn rollback(RollbackArgs { of: NameArgs { name, host }, to }: RollbackArgs) -> anyhow::Result<()> {
    check_name(&name)?;
    report(&name, &with_progress("Rolling back", host.client()?.rollback(&name, to)).await?);
    Ok(())
}

pub async fn remove(NameArgs { name, host }: NameArgs) -> anyhow::Result<()> {
    check_name(&name)?;
    report(&name, &with_progress("Removing", host.client()?.remove(&name)).await?);
    Ok(())
}

fn report(name: &str, Switched { live, used_by }: &Switched) {
    let users = used_by.join(", ");
    match (live.as_deref().map(short), used_by.is_empty()) {
        (Some(version), false) => println!("{name} is at version {version}, serving {users}"),
        (Some(version), true) => {
            println!("{name} is at version {version}, but no pipeline has `source: {name}`; add one, and `reload`")
        }
        (None, false) => println!("{name} is removed; until it is deployed again, {users} will answer 503"),
        (None, true) => println!("{name} is removed"),
    }
}

pub async fn list(ListArgs { json, host }: ListArgs) -> anyhow::Result<()> {
    let (deployments, mut out) = (host.client()?.deployments().await?, std::io::stdout());
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&deployments)?)?);
    }
    let width = deployments.iter().map(|deployment| deployment.name.len()).fold("NAME".len(), usize::max);
    let mut row = |[name, version, size, time, state]: [&str; 5]| {
        writeln!(out, "{}", format!("{name:width$}  {version:12}  {size:>9}  {time:20}  {state}").trim_end())
    };
    row(["NAME", "VERSION", "SIZE", "DEPLOYED", "STATE"])?;
    for deployment in &deployments {
        if deployment.versions.is_empty() {
            row([&deployment.name, "-", "-", "-", &format!("not deployed; {}", usage(deployment))])?;
        }
        for version in &deployment.versions {
            let (size, time) = (ByteSize(version.size), humantime::format_rfc3339_seconds(version.deployed));
            let state = state(deployment, version);
            row([&deployment.name, short(&version.digest), &size.to_string(), &time.to_string(), &state])?;
        }
    }
    let problems = deployments.iter().filter_map(|deployment| deployment.problem.as_ref());
    problems.for_each(|problem| eprintln!("warning: not loaded by this host: {problem}"));
    Ok(())
}

fn state(deployment: &Deployment, version: &Version) -> String {
    match version {
        _ if deployment.live.as_ref() == Some(&version.digest) => format!("live; {}", usage(deployment)),
        Version { rolled_back: true, .. } => "rolled back".into(),
        _ => String::new(),
    }
}

fn usage(Deployment { used_by, .. }: &Deployment) -> String {
    if used_by.is_empty() { "unused".into() } else { format!("used by {}", used_by.join(", ")) }
}

pub async fn reload(host: &RunningHost) -> anyhow::Result<()> {
    let reloaded = with_progress("Reloading", host.client()?.reload()).await?;
    reloaded.endpoints.iter().for_each(|endpoint| println!("{endpoint}"));
    println!("Reloaded {}", reloaded.file);
    Ok(())
}
