//! Signs of life during long work.

use std::pin::pin;
use std::time::{Duration, Instant};

/// Quicker work says nothing but its result.
const FIRST_AFTER: Duration = Duration::from_secs(1);
/// Whole lines, and few, so that they suit a CI log as well as a terminal.
const THEN_EVERY: Duration = Duration::from_secs(5);

pub async fn with_progress<T>(doing: &str, work: impl Future<Output = T>) -> T {
    let (mut work, start, mut wait) = (pin!(work), Instant::now(), FIRST_AFTER);
    loop {
        match tokio::time::timeout(wait, &mut work).await {
            Ok(outcome) => return outcome,
            Err(_) => eprintln!("{doing} ({} s)", start.elapsed().as_secs()),
        }
        wait = THEN_EVERY;
    }
}
