//! `serve` and `check`.

use tokio::signal::unix::{SignalKind, signal};

use super::Setup;
use crate::app::{self, Host};

pub async fn serve(setup: &Setup) -> anyhow::Result<()> {
    let file = setup.open()?;
    let host = Host::start(&file, &setup.folders.folders()).await?;
    let routes = host.load(&file).await?.routes;
    if routes.is_empty() {
        anyhow::bail!("{}: nothing to serve; add a workflow with an agui:// or a2ui:// trigger", file.path.display());
    }
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let _listeners = app::listen(&file, routes).await?;
    tracing::info!("Ready");
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}

pub async fn check(setup: &Setup) -> anyhow::Result<()> {
    let file = setup.open()?;
    let host = Host::without_store(&file, &setup.folders.folders())?;
    for route in host.load(&file).await?.routes {
        println!("{}", app::describe(&route, &route.endpoint.address));
    }
    println!("{} is valid", file.path.display());
    Ok(())
}
