//! `serve` and `check`.

use std::sync::Arc;

use anstream::println;
use anyhow::ensure;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::task::AbortOnDropHandle;

use super::args::Setup;
use crate::admin::{Admin, playground};
use crate::app::{self, ConfigFile, Folders, Host, NOTHING_TO_SERVE, Service};
use crate::{server, telemetry};

/// A host that is listening.
pub struct Serving {
    pub service: Arc<Service>,
    pub admin: Admin,
    terminate: Signal,
    interrupt: Signal,
    reloading: AbortOnDropHandle<()>,
    _following: AbortOnDropHandle<()>,
}

impl Serving {
    pub async fn start(file: ConfigFile, folders: &Folders) -> anyhow::Result<Serving> {
        // First, since an unheeded SIGHUP would end a host that is still compiling.
        let hangup = signal(SignalKind::hangup())?;
        telemetry::start(&file.config.telemetry).map_err(|mistake| file.explain(mistake))?;
        let service = Service::new(Host::start(&file, folders).await?, file).await?;
        let (terminate, interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let admin = Admin::start(&service, &folders.data).await?;
        service.listen().await?;
        let reloading = AbortOnDropHandle::new(tokio::spawn(reload_on(hangup, service.clone())));
        let _following = AbortOnDropHandle::new(tokio::spawn(service.clone().follow_deployments()));
        tracing::info!("The data folder is {}", std::path::absolute(&folders.data)?.display());
        tracing::info!("Admin API at {}; the playground is at /playground/", admin.url);
        tracing::info!("Ready");
        Ok(Serving { service, admin, terminate, interrupt, reloading, _following })
    }

    pub async fn until_stopped(mut self) {
        self.stop_signal().await;
        self.reloading.abort();
        self.admin.withdraw();
        let service = self.service.clone();
        tokio::select! {
            () = server::drain(&service.host.runs, service.loaded().settings.limits.shutdown_grace) => {}
            () = self.stop_signal() => {}
        }
        service.stop_listening().await;
    }

    /// Not to the log, since the address holds the token.
    pub fn print_playground(&self) {
        println!("Playground: {}", playground::address(&self.admin.url, self.admin.token.secret()));
    }

    async fn stop_signal(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

async fn reload_on(mut signal: Signal, service: Arc<Service>) {
    while signal.recv().await.is_some() {
        // The log has the outcome.
        _ = service.reload().await;
    }
}

pub async fn serve(setup: &Setup, playground: bool) -> anyhow::Result<()> {
    let serving = Serving::start(setup.open()?, &setup.folders.folders()).await?;
    if playground {
        serving.print_playground();
    }
    serving.until_stopped().await;
    Ok(())
}

pub async fn check(setup: &Setup) -> anyhow::Result<()> {
    let file = setup.open()?;
    file.config.telemetry.check().map_err(|mistake| file.explain(mistake))?;
    let loaded = Host::without_store(&file, &setup.folders.folders())?.load_local(file).await?;
    if loaded.routes.is_empty() {
        ensure!(!loaded.targets.is_empty(), "{}: {NOTHING_TO_SERVE}", loaded.file.path.display());
        println!("It is for `run` alone, since it has {NOTHING_TO_SERVE}");
    }
    for route in &loaded.routes {
        println!("{}", app::describe(route, &route.endpoint.address));
    }
    loaded.sources.remote().for_each(|source| println!("The source {source} is looked for when the host starts"));
    println!("{} is valid", loaded.file.path.display());
    Ok(())
}
