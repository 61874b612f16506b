//! A reader of the log that stops reading.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::Signal;

use super::status;
use crate::sandbox::{metric, misbehave, refusal, saying, start_after};
use crate::support::*;

/// A host that logs through a pipe, and the switch that stalls the pipe's reader.
async fn with_stalled_reader(setup: Setup) -> (TestHost, Arc<AtomicBool>) {
    let (pipe, log, is_stalled) = (setup.path("pipe"), setup.path("log"), Arc::new(AtomicBool::new(false)));
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    let switch = Arc::downgrade(&is_stalled);
    std::thread::spawn(move || {
        let (mut pipe, mut log) = (File::open(pipe).unwrap(), File::options().append(true).open(log).unwrap());
        let mut buffer = [0; 1 << 16];
        while let count @ 1.. = pipe.read(&mut buffer).unwrap() {
            log.write_all(&buffer[..count]).unwrap();
            while switch.upgrade().is_some_and(|is_stalled| is_stalled.load(Ordering::SeqCst)) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    });
    let host = start_after("exec 2>pipe", setup).await;
    is_stalled.store(true, Ordering::SeqCst);
    (host, is_stalled)
}

#[tokio::test]
async fn runs_probes_and_stopping_go_on_and_lost_lines_are_counted() {
    let yaml = "workflows:
- id: chat
  trigger: { uri: 'agui://127.0.0.1:${PORT}/' }
  steps: [log: { message: said, expression: payload }, transform: { starlang: size(payload) }]";
    let (mut host, _is_stalled) = with_stalled_reader(Setup::new(yaml)).await;
    let drops = async || {
        assert_eq!(host.say(&"x".repeat(100_000)).await.json(), 100_000);
        metric(&host, "helix_log_lines_dropped_total").await > 0.0
    };
    eventually("a dropped line", drops).await;
    assert_eq!(status(host.url("/readyz")).await, 200);
    host.signal(Signal::TERM);
    assert!(host.wait_for_exit().await.success());
}

#[tokio::test]
async fn with_audit_runs_are_refused_until_every_line_is_written() {
    let (host, is_stalled) = with_stalled_reader(misbehave("").and("telemetry: { audit: true }")).await;
    // Each line holds the prompt and its echo, so five are past the backlog's 4 MiB.
    for _ in 0..5 {
        host.say(&"x".repeat(500_000)).await.text();
    }
    assert_eq!(refusal(host.post("/", &saying("hi")).await).await.1, "unavailable");
    assert_eq!([status(host.url("/readyz")).await, status(host.url("/healthz")).await], [503, 200]);

    is_stalled.store(false, Ordering::SeqCst);
    eventually("the whole trail", async || host.log().matches(&"x".repeat(500_000)).count() == 10).await;
    assert_eq!(host.say("hi").await.text(), "hi");
}
