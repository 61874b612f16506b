//! The real binary, in a folder of its own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use super::{
    Events, ScriptedModel, Stream, binary_at, client, eventually, free_port, guests, new_thread, run_input, user,
};

/// A folder with a `helix.yaml`, in which `${PORT}` and `${PORT2}` are free ports and `${GUESTS}`
/// is the folder of built guests.
pub struct Setup {
    program: PathBuf,
    dir: TempDir,
    env: Vec<(String, String)>,
    pub port: u16,
    pub port2: u16,
}

impl Setup {
    pub fn new(yaml: &str) -> Setup {
        let (port, port2) = (free_port(), free_port());
        let setup = Setup { program: super::BINARY.into(), dir: TempDir::new().unwrap(), env: Vec::new(), port, port2 };
        let setup = setup.env("PORT", port).env("PORT2", port2).env("GUESTS", guests().display());
        // The default would dial a fixed port that is not the test's.
        let setup = if yaml.contains("ocr") { setup } else { setup.env("HELIX_OCR_BACKEND", "none") };
        setup.file("helix.yaml", yaml)
    }

    /// One guest behind AG-UI on `port` and A2UI on `port2`. `entry` adds to its entry, as in `limits: { cpu: 1s }`.
    pub fn guest(name: &str, entry: &str) -> Setup {
        let entry = format!("pipelines: [{{ id: {name}, source: '${{GUESTS}}/{name}.wasm', {entry} }}]");
        Setup::target(&format!("wasm://{name}"), &entry)
    }

    /// The agent `helper` likewise, on a scripted model.
    pub fn agent(model: &ScriptedModel, entry: &str) -> Setup {
        let entry =
            format!("agents: [{{ id: helper, type: react, model: {{ provider: openai, model: m }}, {entry} }}]");
        Setup::target("agent://helper", &entry).model(model)
    }

    fn target(target: &str, entries: &str) -> Setup {
        Setup::new(&format!(
            "{entries}\nworkflows:\n\
             - {{ id: chat, trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}, steps: [target: '{target}'] }}\n\
             - {{ id: surface, trigger: {{ uri: 'a2ui://127.0.0.1:${{PORT2}}/' }}, steps: [target: '{target}'] }}\n"
        ))
    }

    /// Adds lines to the end of the YAML.
    pub fn and(self, yaml: &str) -> Setup {
        let so_far = std::fs::read_to_string(self.path("helix.yaml")).unwrap();
        self.file("helix.yaml", format!("{so_far}\n{yaml}\n"))
    }

    /// Another build of the binary.
    pub fn program(self, program: &Path) -> Setup {
        Setup { program: program.into(), ..self }
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Setup {
        self.env.push((name.into(), value.to_string()));
        self
    }

    /// Makes the scripted model the provider `openai`, with the key `test-key`.
    pub fn model(self, model: &ScriptedModel) -> Setup {
        self.env("OPENAI_BASE_URL", &model.base_url).env("OPENAI_API_KEY", "test-key")
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Setup {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The binary, in this folder and with these settings. Its data folder is `.helix` here.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = binary_at(&self.program);
        command.args(arguments).current_dir(self.dir.path()).envs(self.env.iter().cloned());
        command
    }

    /// Runs a command to its end, without holding up the test's mocks.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        tokio::process::Command::from(self.command(arguments)).kill_on_drop(true).output().await.unwrap()
    }

    /// What `check` says is wrong.
    pub async fn mistake(&self) -> String {
        let output = self.run(&["check"]).await;
        assert!(!output.status.success(), "`check` found nothing wrong");
        String::from_utf8(output.stderr).unwrap()
    }

    pub async fn start(self) -> TestHost {
        self.start_with(&["serve"]).await
    }

    pub async fn start_with(self, arguments: &[&str]) -> TestHost {
        let mut command = self.command(arguments);
        command.stderr(File::options().create(true).append(true).open(self.path("log")).unwrap());
        let mut host = TestHost { process: command.spawn().unwrap(), command, setup: self, starts: 0 };
        host.wait_until_ready().await;
        host
    }
}

/// Killed when dropped. If the test is failing, its log is printed.
pub struct TestHost {
    pub setup: Setup,
    command: Command,
    process: Child,
    starts: usize,
}

impl TestHost {
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.setup.port)
    }

    /// On the second port.
    pub fn url2(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.setup.port2)
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.setup.path("log")).unwrap()).into_owned()
    }

    pub async fn wait_for_log(&self, text: &str) {
        eventually(&format!("`{text}` in the log"), async || self.log().contains(text)).await;
    }

    pub async fn post(&self, path: &str, body: &Value) -> reqwest::Response {
        client().post(self.url(path)).json(body).send().await.unwrap()
    }

    /// Starts an AG-UI run at `/`.
    pub async fn open(&self, input: &Value) -> Stream {
        Stream::new(self.post("/", input).await).await
    }

    /// A whole AG-UI run at `/`, checked to be well-formed.
    pub async fn run(&self, input: &Value) -> Events {
        self.open(input).await.finish().await
    }

    /// One message on a new thread.
    pub async fn say(&self, text: &str) -> Events {
        self.run(&run_input(&new_thread(), &[user("u1", text)])).await
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process), signal).unwrap();
    }

    pub async fn wait_for_exit(&mut self) -> std::process::ExitStatus {
        eventually("the host to exit", async || self.process.try_wait().unwrap().is_some()).await;
        self.process.wait().unwrap()
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }

    /// Kills it, and starts it again with the same ports and data.
    pub async fn restart(&mut self) {
        self.kill();
        self.process = self.command.spawn().unwrap();
        self.wait_until_ready().await;
    }

    async fn wait_until_ready(&mut self) {
        self.starts += 1;
        let is_ready = async || {
            assert!(self.process.try_wait().unwrap().is_none(), "the host did not start");
            self.log().matches("Ready").count() >= self.starts
        };
        eventually("the host to start", is_ready).await;
    }
}

impl Drop for TestHost {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("The end of the host's log:\n{}", &log[log.ceil_char_boundary(log.len().saturating_sub(6000))..]);
        }
    }
}
