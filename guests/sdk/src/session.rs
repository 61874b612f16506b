//! `helix.session.state`: one JSON value that lasts from call to call in a thread or session.
//!
//! ```
//! #[helix::pipeline]
//! async fn run(_: helix::Exchange, out: &helix::Output) -> helix::Result<()> {
//!     let visits = helix::session::update(|visits: &mut u32| *visits += 1).await?;
//!     out.text(format!("Visit {visits}")).await
//! }
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::exchange::parse;
use crate::{Error, Result, host};

/// The state as it is now, or the type's default if there is none.
pub async fn get<T: DeserializeOwned + Default>() -> Result<T> {
    decode(&host::session::get().await.map_err(Error::from_host)?)
}

/// Changes the state and gives what was stored. If another call changes it first, `change` runs again on the newer
/// value, so no update is lost.
pub async fn update<T: Serialize + DeserializeOwned + Default>(mut change: impl FnMut(&mut T)) -> Result<T> {
    loop {
        let before = host::session::get().await.map_err(Error::from_host)?;
        let mut state = decode(&before)?;
        change(&mut state);
        if host::session::compare_and_set(before, serde_json::to_string(&state)?).await.map_err(Error::from_host)? {
            return Ok(state);
        }
    }
}

fn decode<T: DeserializeOwned + Default>(json: &str) -> Result<T> {
    Ok(parse::<Option<T>>(json, format_args!("the session's state"))?.unwrap_or_default())
}
