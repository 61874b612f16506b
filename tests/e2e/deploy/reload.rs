//! `reload` and SIGHUP.

use std::sync::Arc;

use rustix::process::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use super::*;

const SECOND: &str = "- { id: two, trigger: { uri: 'agui://127.0.0.1:${PORT2}/' }, steps: [target: 'wasm://p'] }\n";

/// One call on a connection that stays open. An endpoint answers 204.
async fn preflight(connection: &mut TcpStream) -> String {
    connection.write_all(b"OPTIONS / HTTP/1.1\r\nHost: test\r\n\r\n").await.unwrap();
    let mut head = [0; 2048];
    let length = connection.read(&mut head).await.unwrap();
    String::from_utf8_lossy(&head[..length]).split(' ').nth(1).unwrap_or("closed").to_owned()
}

async fn connect(port: u16) -> std::io::Result<TcpStream> {
    TcpStream::connect(("127.0.0.1", port)).await
}

#[tokio::test]
async fn sighup_switches_while_connections_and_runs_go_on() {
    let gate = Arc::new(Semaphore::new(0));
    let model = ScriptedModel::playing([Script::new().gate(&gate).token("x").finish()]).await;
    let host = setup(&yaml("blue.wasm")).model(&model).start().await;
    let mut connection = connect(host.setup.port).await.unwrap();
    let mut run = host.open(&message("wait")).await;
    run.until("TEXT_MESSAGE_CONTENT").await;

    write(&host.setup, "helix.yaml", yaml("pink.wasm"));
    host.signal(Signal::HUP);
    host.wait_for_log("Reloaded helix.yaml").await;
    assert_eq!(version(&host).await, "pink");
    assert_eq!(preflight(&mut connection).await, "204");
    gate.add_permits(1);
    assert_eq!(run.finish().await.text(), "blueblue");
}

#[tokio::test]
async fn an_endpoint_that_is_taken_out_is_gone_for_open_connections_too() {
    let host = setup(&yaml("blue.wasm")).start().await;
    write(&host.setup, "helix.yaml", yaml("blue.wasm") + SECOND);
    assert_has(&ok(&host.setup, "reload").await, &host.url2("/"));
    let mut connection = connect(host.setup.port2).await.unwrap();
    assert_eq!(preflight(&mut connection).await, "204");

    write(&host.setup, "helix.yaml", yaml("blue.wasm"));
    ok(&host.setup, "reload").await;
    assert_ne!(preflight(&mut connection).await, "204");
    eventually("the port to close", async || connect(host.setup.port2).await.is_err()).await;
}

#[tokio::test]
async fn a_bad_file_changes_nothing() {
    let host = setup(&yaml("blue.wasm")).start().await;
    let _taken = std::net::TcpListener::bind(("127.0.0.1", host.setup.port2)).unwrap();
    let pink = yaml("pink.wasm");
    let cases = [
        (String::new(), "nothing to serve"),
        (pink.clone() + "- { id: ", "helix.yaml:"),
        (pink.replace("wasm://p", "wasm://q"), "helix.yaml:4: wasm://q is not defined"),
        (yaml("missing.wasm"), "helix.yaml:2: cannot read missing.wasm"),
        (pink.clone() + SECOND, "helix.yaml:5: cannot listen on 127.0.0.1:"),
        (pink.replace("127.0.0.1", "localhost"), "has the port under another address"),
        (pink.clone() + "sessions: { store: memory }", "changing `sessions` needs a restart"),
        (pink.clone() + "limits: { runs: 5, cpu: 1s }", "changing `limits.runs` needs a restart"),
    ];
    for (yaml, reason) in cases {
        write(&host.setup, "helix.yaml", yaml);
        assert_has(&refused(&host.setup, "reload").await, reason);
        assert_eq!(version(&host).await, "blue");
    }
    assert_has(&host.log(), "Not reloaded: helix.yaml:4");
}

#[tokio::test]
async fn settings_that_only_moved_need_no_restart() {
    let host = setup(&yaml("blue.wasm")).and("sessions: { store: memory }").start().await;
    write(
        &host.setup,
        "helix.yaml",
        "sessions:\n  store: memory\nlimits: { cpu: 9s }\n".to_owned() + &yaml("pink.wasm"),
    );
    ok(&host.setup, "reload").await;
    assert_eq!(version(&host).await, "pink");
}

#[tokio::test]
async fn a_grant_can_be_taken_from_a_deployed_version() {
    let host = setup(&yaml("app")).start().await;
    ok(&host.setup, "deploy blue.wasm --name app").await;
    write(&host.setup, "helix.yaml", yaml("app").replace(", model: { provider: openai, model: m }", ""));
    ok(&host.setup, "reload").await;
    assert_has(&host.log(), "app imports `model`, which wasm://p is not granted");
    assert_eq!(host.say("wait").await.error().0, "denied");
}

#[tokio::test]
async fn two_addresses_that_share_a_port_are_a_mistake() {
    let yaml = yaml("app") + &SECOND.replace("127.0.0.1:${PORT2}/", "0.0.0.0:${PORT}/other");
    let mistake = setup(&yaml).mistake().await;
    assert_has(&mistake, "helix.yaml:5: 0.0.0.0:");
    assert_has(&mistake, "(line 4), which takes the same port");
}
