//! Both hosts behind nginx, taking requests in turn.

use std::process::{Child, Command};

use tempfile::TempDir;

use super::super::load::Load;
use super::Pair;
use crate::support::*;

struct Nginx {
    port: u16,
    folder: TempDir,
    process: Option<Child>,
}

impl Nginx {
    /// With the configuration that the manual gives.
    async fn start(hosts: &Pair) -> Nginx {
        let mut nginx = Nginx { port: free_port(), folder: TempDir::new().unwrap(), process: None };
        let manual = std::fs::read_to_string(project_root().join("docs/operations.md")).unwrap();
        let site = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
        let site = [("10.0.0.1:4100", hosts.a.setup.port), ("10.0.0.2:4100", hosts.b.setup.port), ("8080", nginx.port)]
            .iter()
            .fold(site.to_owned(), |site, (written, port)| {
                assert!(site.contains(written));
                site.replace(written, &format!("127.0.0.1:{port}"))
            });
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};"));
        let main = "daemon off; master_process off; pid pid; error_log log; events {}";
        let configuration = format!("{main} http {{ access_log off; {} {site} }}", folders.concat());
        std::fs::write(nginx.folder.path().join("nginx.conf"), configuration).unwrap();
        nginx.restart().await;
        nginx
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    async fn restart(&mut self) {
        self.kill();
        let process =
            Command::new("nginx").arg("-p").arg(self.folder.path()).args(["-e", "log", "-c", "nginx.conf"]).spawn();
        self.process = Some(process.expect("nginx is on PATH"));
        eventually("nginx to start", async || std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok()).await;
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.kill();
    }
}

async fn is_ready(host: &TestHost) -> bool {
    client().get(host.url("/readyz")).send().await.unwrap().status() == 200
}

#[tokio::test]
#[ignore = "needs nginx and redis-server: make test-all"]
async fn killing_each_part_in_turn_under_load_loses_no_finished_turn() {
    const TURNS: usize = 60;
    let mut hosts = Pair::start(|| Setup::guest("echo", "")).await;
    let mut nginx = Nginx::start(&hosts).await;
    let load = Load::start(format!("http://127.0.0.1:{}/", nginx.port));
    for _ in 0..2 {
        for host in [&mut hosts.a, &mut hosts.b] {
            load.wait_for_turns(TURNS).await;
            host.kill();
            load.wait_for_turns(TURNS).await;
            host.restart().await;
        }

        load.wait_for_turns(TURNS).await;
        hosts.store.servers[0].kill();
        for host in [&hosts.a, &hosts.b] {
            eventually("readiness to fail", async || !is_ready(host).await).await;
            let refused = host.post("/", &run_input(&new_thread(), &[user("u1", "hi")])).await;
            assert_eq!(refused.status(), 503);
            assert!(refused.text().await.unwrap().contains("The session store failed"));
        }
        hosts.store.servers[0].restart().await;
        for host in [&hosts.a, &hosts.b] {
            eventually("readiness to return", async || is_ready(host).await).await;
        }

        load.wait_for_turns(TURNS).await;
        nginx.restart().await;
    }
    load.wait_for_turns(TURNS).await;
    load.assert_all_kept(&*hosts.store.open().await).await;
}
