//! The bounded queue in front of a `seda://` workflow.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use helix_exchange::{Code, Failure};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use tokio_util::task::TaskTracker;

use crate::settings;

/// The calls that no run waits for, so that shutting down can.
pub static QUEUED_CALLS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// A worker is a permit, and the line for one is first come, first served. So a caller that leaves
/// also leaves the queue.
pub struct Queue {
    name: String,
    /// For calls that are waiting or running.
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    /// For a call that nobody waits for, and that no run's deadline therefore covers.
    pub deadline: Duration,
}

pub struct Place {
    _place: OwnedSemaphorePermit,
    workers: Arc<Semaphore>,
}

impl Queue {
    pub fn new(name: &str, config: &settings::Queue, deadline: Duration) -> Self {
        Queue {
            name: name.to_owned(),
            places: Arc::new(Semaphore::new(config.size as usize + config.workers as usize)),
            workers: Arc::new(Semaphore::new(config.workers as usize)),
            deadline,
        }
    }

    pub fn join(&self) -> Result<Place, Failure> {
        let full = |_| Failure::new(Code::Overloaded, format!("The queue {} is full. Try again shortly.", self.name));
        Ok(Place { _place: self.places.clone().try_acquire_owned().map_err(full)?, workers: self.workers.clone() })
    }
}

impl Place {
    /// Waits its turn, then runs `work`.
    pub async fn work<T>(self, work: impl Future<Output = T>) -> T {
        let _worker = self.workers.acquire().await;
        work.await
    }
}
