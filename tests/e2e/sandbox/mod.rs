//! Guests that break the rules: each fails alone, with one clear error, and leaves the host as it was.

mod compiling;
mod egress;
mod faults;
mod fuzz;
mod panics;
mod properties;
mod sharing;

use crate::support::*;

/// `entry` adds to the pipeline's entry, as in `limits: { cpu: 1s }`.
pub fn misbehave(entry: &str) -> Setup {
    Setup::guest("misbehave", entry)
}

/// The same guest as two pipelines: `wasm://bad` at `/`, and `wasm://good` at `/good`.
pub fn neighbours(limits: &str) -> Setup {
    Setup::new(&format!(
        "limits: {{ {limits} }}\n\
         pipelines:\n\
         - {{ id: bad, source: '${{GUESTS}}/misbehave.wasm' }}\n\
         - {{ id: good, source: '${{GUESTS}}/misbehave.wasm' }}\n\
         workflows:\n\
         - {{ id: bad, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'wasm://bad'] }}\n\
         - {{ id: good, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/good' }}, steps: [target: 'wasm://good'] }}\n"
    ))
}

/// Starts the host from a shell, after a command such as `ulimit -n 240`.
pub async fn start_after(command: &str, setup: Setup) -> TestHost {
    let script = format!("{command} && exec \"$0\" serve");
    setup.program("sh".as_ref()).start_with(&["-c", &script, BINARY]).await
}

/// A guest's bytes as `wasm://it`.
fn serving(wasm: &[u8], entry: &str) -> Setup {
    Setup::new(&format!(
        "pipelines: [{{ id: it, source: ./it.wasm, {entry} }}]\n\
         workflows: [{{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: 'wasm://it'] }}]"
    ))
    .file("it.wasm", wasm)
}

pub fn saying(message: &str) -> serde_json::Value {
    run_input(&new_thread(), &[user("u", message)])
}

/// A run that has said its first word.
pub async fn under_way(host: &TestHost, message: &str) -> Stream {
    let mut stream = host.open(&saying(message)).await;
    stream.until("TEXT_MESSAGE_CONTENT").await;
    stream
}

pub fn admin_url(host: &TestHost, path: &str) -> String {
    format!("{}{path}", std::fs::read_to_string(host.setup.path(".helix/admin-url")).unwrap().trim())
}

pub async fn metrics(host: &TestHost) -> String {
    let token = std::fs::read_to_string(host.setup.path(".helix/admin-token")).unwrap();
    let response = client().get(admin_url(host, "/metrics")).bearer_auth(token.trim()).send().await.unwrap();
    response.error_for_status().unwrap().text().await.unwrap()
}

/// `series` is a name with its labels.
pub async fn metric(host: &TestHost, series: &str) -> f64 {
    let text = metrics(host).await;
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in\n{text}")).parse().unwrap()
}

pub async fn falls_to(host: &TestHost, series: &str, level: f64) {
    eventually(&format!("{series} to be {level}"), async || metric(host, series).await == level).await;
}

/// Waits until every run, slot and byte has been given back.
pub async fn at_rest(host: &TestHost) {
    for series in ["helix_runs_active", "helix_slots_active", "helix_guest_memory_bytes", "helix_request_memory_bytes"]
    {
        falls_to(host, series, 0.0).await;
    }
}

/// The status, the code and `Retry-After`.
pub async fn refusal(response: reqwest::Response) -> (u16, String, Option<u64>) {
    let retry_after = response.headers().get("retry-after").map(|wait| wait.to_str().unwrap().parse().unwrap());
    let status = response.status().as_u16();
    assert_ne!(status, 200, "the run was admitted");
    let body: serde_json::Value = response.json().await.unwrap();
    (status, body["error"].as_str().unwrap().into(), retry_after)
}
