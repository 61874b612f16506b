//! Clients that chat without pause, and remember each turn that they saw finish.

use std::sync::{Arc, Mutex};

use helix_wasm_host::session::Store;
use tokio::task::JoinSet;

use super::fixtures::{key, texts};
use crate::support::*;

const CLIENTS: usize = 8;
const TURNS_PER_THREAD: usize = 5;

pub struct Load {
    /// Each turn's thread and text.
    finished: Arc<Mutex<Vec<(String, String)>>>,
    clients: JoinSet<()>,
}

impl Load {
    /// The pipeline at `url` has to echo.
    pub fn start(url: String) -> Load {
        let mut load = Load { finished: Arc::default(), clients: JoinSet::new() };
        for _ in 0..CLIENTS {
            let (url, finished, client) = (url.clone(), load.finished.clone(), client());
            load.clients.spawn(async move {
                loop {
                    let thread = new_thread();
                    for _ in 0..TURNS_PER_THREAD {
                        match turn(&client, &url, &thread).await {
                            Some(text) => finished.lock().unwrap().push((thread.clone(), text)),
                            None => tokio::time::sleep(std::time::Duration::from_millis(20)).await,
                        }
                    }
                }
            });
        }
        load
    }

    pub async fn wait_for_turns(&self, more: usize) {
        let count = || self.finished.lock().unwrap().len();
        let goal = count() + more;
        eventually("turns to finish", async || count() >= goal).await;
    }

    /// Ends the load, and finds each finished turn in the store: the prompt, then the answer, once.
    pub async fn assert_all_kept(mut self, store: &dyn Store) {
        self.clients.shutdown().await;
        let finished = std::mem::take(&mut *self.finished.lock().unwrap());
        for (thread, text) in &finished {
            let stored = texts(store, &key("", thread)).await;
            assert_eq!(stored.iter().filter(|stored| *stored == text).count(), 2, "`{text}` in {stored:?}");
        }
        println!("all {} finished turns were kept", finished.len());
    }
}

/// The turn's text, if its last event arrived, whatever became of the connection after that.
async fn turn(client: &reqwest::Client, url: &str, thread: &str) -> Option<String> {
    let id = new_thread();
    let text = format!("this is turn {id}");
    let mut response = client.post(url).json(&run_input(thread, &[user(&id, text.as_str())])).send().await.ok()?;
    let mut body = Vec::new();
    while let Ok(Some(bytes)) = response.chunk().await {
        body.extend(bytes);
    }
    memchr::memmem::find(&body, b"RUN_FINISHED").map(|_| text)
}
