//! deploy/nginx.conf, on real nginx.

use std::sync::Arc;

use tokio::process::Command;
use tokio::sync::Semaphore;

use crate::sandbox::{at_rest, saying};
use crate::support::*;

const MAKE_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout privkey.pem -out fullchain.pem";

#[tokio::test]
#[ignore = "needs nginx and openssl: make test-all"]
async fn tokens_arrive_one_by_one_over_tls_and_leaving_ends_the_run() {
    let gate = Arc::new(Semaphore::new(0));
    let waits_at = gate.clone();
    let script = move |_: &_| ["a", "b", "c"].iter().fold(Script::new(), |it, token| it.token(token).gate(&waits_at));
    let model = ScriptedModel::start(script).await;
    let host = Setup::agent(&model, "").and("limits: { runs-per-minute: 100 }").start().await;

    let (port, folder) = (free_port(), host.setup.path("").display().to_string());
    let made = Command::new("openssl").args(MAKE_CERTIFICATE.split_whitespace()).current_dir(&folder).output().await;
    succeeds(made.expect("openssl is not installed"));
    let site = std::fs::read_to_string(project_root().join("deploy/nginx.conf")).unwrap();
    let site = site.replace("127.0.0.1:4100", &format!("127.0.0.1:{}", host.setup.port));
    let site = site.replace("listen 443", &format!("listen 127.0.0.1:{port}"));
    let site = site.replace("/etc/ssl/helix/", &folder).replace("/var/log/nginx/", &folder);
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
    let whole = format!("daemon off; master_process off; pid pid; events {{}} http {{ {temporary} {site} }}");
    std::fs::write(host.setup.path("nginx.conf"), whole).unwrap();
    let nginx =
        Command::new("nginx").args(["-e", "stderr", "-p", &folder, "-c", "nginx.conf"]).kill_on_drop(true).spawn();
    let _nginx = nginx.expect("nginx is not installed");
    eventually("nginx", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;

    let certificate = reqwest::Certificate::from_pem(&std::fs::read(host.setup.path("fullchain.pem")).unwrap());
    let browser = reqwest::Client::builder().no_proxy().tls_certs_only(certificate).read_timeout(PATIENCE);
    let post = browser.build().unwrap().post(format!("https://127.0.0.1:{port}/")).header("accept-encoding", "gzip");
    let response = post.try_clone().unwrap().json(&saying("hi")).send().await.unwrap();
    assert_eq!(response.version(), http::Version::HTTP_2);
    let mut stream = Stream::new(response).await;
    for token in ["a", "b"] {
        // The model says no more until this has arrived.
        assert_eq!(stream.until("TEXT_MESSAGE_CONTENT").await["delta"], token);
        gate.add_permits(1);
    }
    drop(stream);
    at_rest(&host).await;

    let too_large = post.body(vec![b' '; 11 << 20]).send().await.unwrap();
    assert_eq!(too_large.status(), 413);
    assert_eq!(too_large.headers()["access-control-allow-origin"], "*");
}
