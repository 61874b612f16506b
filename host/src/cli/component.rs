//! `inspect` and `push`, which take one component and need no running host.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anstream::println;
use anyhow::anyhow;
use bytesize::ByteSize;
use clap::Args;
use helix_exchange::{NoCapabilities, OneLine};
use helix_sandbox::{Guest, Profile};

use super::args::{FolderArgs, OptionalConfig};
use super::progress::with_progress;
use crate::app::Grant;
use crate::app::{ConfigFile, Host};
use crate::deploy::oci::{self, Copies, Registries};
use crate::deploy::{Component, Trust};
use crate::settings::HostLimits;

/// `describe` only returns a constant; this bounds a guest that sleeps in it.
const DESCRIBE_TIME: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct InspectArgs {
    /// A .wasm file, or oci://REGISTRY/NAME:TAG
    component: String,
    #[command(flatten)]
    context: Context,
}

#[derive(Args)]
pub struct PushArgs {
    /// The component. A signature in FILE.minisig goes with it
    file: PathBuf,
    /// Such as oci://registry.example.com/team/triage:1.0
    reference: String,
    #[command(flatten)]
    context: Context,
}

/// Of the YAML, only `deploy:` is read.
#[derive(Args)]
struct Context {
    #[command(flatten)]
    config: OptionalConfig,
    #[command(flatten)]
    folders: FolderArgs,
}

impl Context {
    /// A login in the environment is for the one registry that the command names.
    fn settings(&self, reference: Option<&oci::Reference>) -> anyhow::Result<(Trust, Registries)> {
        let (trust, mut registries) = self.config.path().map(ConfigFile::deploy).transpose()?.unwrap_or_default();
        let [username, password] = ["HELIX_REGISTRY_USERNAME", "HELIX_REGISTRY_PASSWORD"].map(std::env::var);
        if let (Some(reference), Ok(username), Ok(password)) = (reference, username, password) {
            registries.log_in(reference, username, password);
        }
        Ok((trust, registries))
    }

    async fn load(
        &self,
        name: impl std::fmt::Display,
        component: &Component,
        trust: &Trust,
    ) -> anyhow::Result<Arc<Guest>> {
        let host = Host::without_store(&ConfigFile::default(), &self.folders.folders())?;
        let guest = with_progress("Compiling", trust.load(&host.sandbox, component)).await;
        guest.map_err(|error| anyhow!("{name} {error:#}"))
    }
}

pub async fn push(PushArgs { file, reference, context }: PushArgs) -> anyhow::Result<()> {
    let reference = oci::reference(&reference)?;
    let (trust, registries) = context.settings(Some(&reference))?;
    let component = Component::read(&file).await?;
    let imports = context.load(file.display(), &component, &trust).await?.imports();
    let doing = format!("Pushing {}", ByteSize(component.wasm.len() as u64));
    let pinned = with_progress(&doing, registries.push(&reference, &component, &imports)).await?;
    let signed = if component.signature.is_some() { "with its signature" } else { "unsigned" };
    eprintln!("Pushed {} to oci://{reference}, {signed}. This `source` pins it:", file.display());
    println!("{pinned}");
    Ok(())
}

pub async fn inspect(InspectArgs { component: name, context }: InspectArgs) -> anyhow::Result<()> {
    let reference = name.starts_with("oci://").then(|| oci::reference(&name)).transpose()?;
    let (trust, registries) = context.settings(reference.as_ref())?;
    let copies = Copies::new(&context.folders.folders().data);
    let component = match &reference {
        Some(reference) => with_progress("Pulling", registries.pull(reference, &copies)).await?,
        None => Component::read(Path::new(&name)).await?,
    };
    // Looking at what is not trusted is how one comes to trust it.
    let guest = context.load(&name, &component, &Trust::default()).await?;

    let mut text = format!("Digest:    sha256:{}\n", component.digest().await?);
    writeln!(text, "Size:      {}", ByteSize(component.wasm.len() as u64))?;
    writeln!(text, "Signature: {}", signature(&component, &trust).await)?;
    writeln!(text, "As a tool: {}", as_tool(&name, &guest).await)?;
    text.push_str("\nImports:\n");
    guest.imports().iter().try_for_each(|import| writeln!(text, "  {import}"))?;
    let needed = Grant::needed_by(&guest);
    text.push_str(if needed.is_empty() {
        "\nIt needs no grants.\n"
    } else {
        "\nIts entry under `pipelines:` needs:\n"
    });
    needed.iter().try_for_each(|grant| writeln!(text, "  {:9}  {}", grant.interface(), grant.line()))?;
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

async fn signature(component: &Component, trust: &Trust) -> String {
    match trust.verify(component).await {
        Err(error) => format!("the component {error}"),
        Ok(()) if component.signature.is_none() => "none".into(),
        Ok(()) if *trust == Trust::default() => "not checked, since there are no `deploy.trusted-keys`".into(),
        Ok(()) => "made with a trusted key".into(),
    }
}

async fn as_tool(name: &str, guest: &Guest) -> String {
    let limits = HostLimits::default();
    let profile = Arc::new(Profile {
        name: name.into(),
        config: "{}".into(),
        memory: limits.memory.bytes() as usize,
        cpu: limits.cpu,
        capabilities: Arc::new(NoCapabilities),
        egress: Default::default(),
    });
    let words = match tokio::time::timeout(DESCRIBE_TIME, guest.describe(&profile)).await {
        Ok(Ok(Some(tool))) => format!("{} {}", tool.description, tool.parameters),
        Ok(Ok(None)) => "it does not describe itself as one".into(),
        Ok(Err(failure)) => format!("`describe` failed: {failure}"),
        Err(_) => "`describe` did not return".into(),
    };
    OneLine(&words).to_string()
}
