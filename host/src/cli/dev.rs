//! `dev`: serves a project, and swaps in a new build on each save.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;
use rustix::fs::Stat;

use super::args::{DEFAULT_CONFIG, FolderArgs};
use super::serve::Serving;
use crate::app::{ConfigFile, Service};
use crate::authoring::Project;
use crate::deploy::Component;

/// Too short to notice, and long enough for an editor to finish saving. Unlike change events,
/// looking works in containers and on network drives too.
const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct DevArgs {
    /// The project's folder, or one inside it
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The YAML file [default: the project's helix.yaml]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    folders: FolderArgs,
}

pub async fn dev(DevArgs { folder, config, folders }: DevArgs) -> anyhow::Result<()> {
    let project = Arc::new(Project::find(&folder)?);
    let config = config.unwrap_or_else(|| project.root.join(DEFAULT_CONFIG));
    let folders = folders.for_project(&project.root);
    let own_folders = [std::path::absolute(&folders.data)?, std::path::absolute(&folders.cache)?];
    let mut watch = Watch { project, config, own_folders, seen: Snapshot::default() };
    watch.seen = watch.look();
    let digest = loop {
        match watch.build().await {
            Some(digest) => break digest,
            None => _ = watch.next_change().await,
        }
    };
    let serving = Serving::start(ConfigFile::open(&watch.config)?, &folders).await?;
    serving.print_playground();
    eprintln!("Watching {}", watch.project.root.display());
    let service = serving.service.clone();
    tokio::select! {
        () = serving.until_stopped() => {}
        () = watch.swap_on_save(&service, digest) => {}
    }
    Ok(())
}

struct Watch {
    project: Arc<Project>,
    config: PathBuf,
    own_folders: [PathBuf; 2],
    /// From before the last build began, so that a save during a build leads to another.
    seen: Snapshot,
}

#[derive(Default, PartialEq)]
struct Snapshot {
    sources: Vec<(PathBuf, Option<SystemTime>)>,
    config: Option<SystemTime>,
}

impl Watch {
    async fn swap_on_save(&mut self, service: &Service, mut serving: String) {
        let mut built = serving.clone();
        loop {
            if self.next_change().await {
                let Some(digest) = self.build().await else { continue };
                built = digest;
            }
            // The log has the outcome.
            if service.reload().await.is_ok() && built != serving {
                service.host.sandbox.forget(&std::mem::replace(&mut serving, built.clone()));
            }
        }
    }

    /// Waits until files have changed and then stayed as they are. False if only the YAML did.
    async fn next_change(&mut self) -> bool {
        let mut last = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let now = self.look();
            if now != self.seen && last.as_ref() == Some(&now) {
                return std::mem::replace(&mut self.seen, now).sources != self.seen.sources;
            }
            last = Some(now);
        }
    }

    fn look(&self) -> Snapshot {
        let streams = [rustix::fs::fstat(std::io::stdout()), rustix::fs::fstat(std::io::stderr())];
        let identity = |file: &Stat| (file.st_dev, file.st_ino);
        let is_log = |file: Stat| streams.iter().flatten().any(|stream| identity(stream) == identity(&file));
        // With the log or the data folder in the project, each build would otherwise lead to the next.
        let is_own = |path: &Path| {
            self.own_folders.iter().any(|folder| !self.project.root.starts_with(folder) && path.starts_with(folder))
                || rustix::fs::stat(path).is_ok_and(is_log)
        };
        let changed = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let sources = self.project.sources().into_iter().filter(|path| !is_own(path));
        let sources = sources.map(|path| (path.clone(), changed(&path)));
        Snapshot { sources: sources.collect(), config: changed(&self.config) }
    }

    /// Gives the component's digest, or prints why there is none.
    async fn build(&self) -> Option<String> {
        let project = self.project.clone();
        let build = async {
            let path = tokio::task::spawn_blocking(move || project.build()).await??;
            Component::read(&path).await?.digest().await
        };
        build.await.inspect_err(|error| eprintln!("error: {error:#}\nWaiting for the next save")).ok()
    }
}
