//! The commands that change a running host.

use super::args::RunningHost;

pub async fn reload(host: &RunningHost) -> anyhow::Result<()> {
    let reloaded = host.client()?.reload().await?;
    reloaded.endpoints.iter().for_each(|endpoint| println!("{endpoint}"));
    println!("Reloaded {}", reloaded.file);
    Ok(())
}
