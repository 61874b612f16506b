//! `push` and `oci://`, against a real registry.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::signatures::{new_key, sign, trusting};
use super::*;

/// The user `ada` with the password `open-sesame`.
const HTPASSWD: &str = "ada:$2b$04$AYnGUBwyld0Z2UPpFp7zser69GoD0Q3IK8.spnJXXU6BNdDrw/pSK";

struct Registry {
    host: String,
    folder: TempDir,
    process: Child,
}

impl Registry {
    async fn start(needs_login: bool) -> Registry {
        let (folder, host) = (TempDir::new().unwrap(), format!("127.0.0.1:{}", free_port()));
        let mut config = json!({
            "version": "0.1", "http": { "addr": host }, "storage": { "filesystem": { "rootdirectory": folder.path() } },
        });
        if needs_login {
            std::fs::write(folder.path().join("htpasswd"), HTPASSWD).unwrap();
            config["auth"] = json!({ "htpasswd": { "realm": "test", "path": "htpasswd" } });
        }
        std::fs::write(folder.path().join("config.yml"), config.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        command.args(["serve", "config.yml"]).current_dir(folder.path()).env("OTEL_TRACES_EXPORTER", "none");
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("docker-registry is on PATH");
        let registry = Registry { host, folder, process };
        eventually("the registry to start", async || std::net::TcpStream::connect(&registry.host).is_ok()).await;
        registry
    }

    fn tag(&self) -> String {
        format!("oci://{}/team/app:1", self.host)
    }

    /// Gives the pinned reference.
    async fn push(&self, setup: &Setup, file: &str) -> String {
        ok(setup, &format!("push {file} {}", self.tag())).await.trim().to_owned()
    }

    async fn get(&self, path: &str) -> Value {
        let request = client().get(format!("http://{}/v2/team/app/{path}", self.host));
        request
            .header("accept", "application/vnd.oci.image.manifest.v1+json")
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    }

    fn blob_file(&self, hex: &str) -> PathBuf {
        self.folder.path().join(format!("docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[tokio::test]
#[ignore = "needs docker-registry: make test-all"]
async fn a_tag_follows_pushes_and_a_pin_holds_even_with_the_registry_gone() {
    let (registry, author) = (Registry::start(false).await, setup(""));
    let pin = registry.push(&author, "blue.wasm").await;
    let manifest = registry.get("manifests/1").await;
    let layer = format!("sha256:{}", digest("blue"));
    let layers = json!([{ "mediaType": "application/wasm", "digest": layer, "size": stamped("blue").len() }]);
    assert_eq!(manifest["layers"], layers);
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    let config = registry.get(&format!("blobs/{}", manifest["config"]["digest"].as_str().unwrap())).await;
    assert_eq!(
        json!([config["architecture"], config["os"], config["layerDigests"]]),
        json!(["wasm", "wasip2", [layer]])
    );
    assert_has(&ok(&author, &format!("inspect {pin}")).await, &layer);

    let following = setup(&yaml(&registry.tag())).start().await;
    assert_eq!(version(&following).await, "blue");
    assert_has(&following.log(), &pin);
    registry.push(&author, "pink.wasm").await;
    ok(&following.setup, "reload").await;
    assert_eq!(version(&following).await, "pink");

    let mut pinned = setup(&yaml(&pin)).start().await;
    drop(registry);
    pinned.restart().await;
    assert_eq!(version(&pinned).await, "blue");
    assert_has(&refused(&following.setup, "reload").await, "no answer from the registry");
    assert_eq!(version(&following).await, "pink");
}

#[tokio::test]
#[ignore = "needs docker-registry: make test-all"]
async fn what_was_changed_in_the_registry_or_is_not_granted_is_refused() {
    let (registry, author) = (Registry::start(false).await, setup("").file("bad.wasm", "text"));
    let serve = async |yaml: String| refused(&setup(&yaml), "serve").await;
    assert_has(&serve(yaml(&registry.tag())).await, "has nothing by that name");
    assert_has(&refused(&author, &format!("push bad.wasm {}", registry.tag())).await, "not a WebAssembly component");
    let [blue, pink] = [registry.push(&author, "blue.wasm").await, registry.push(&author, "pink.wasm").await];
    let ungranted = yaml(&blue).replace(", model: { provider: openai, model: m }", "");
    assert_has(&serve(ungranted).await, "imports `model`, which wasm://p is not granted");

    std::fs::write(registry.blob_file(&digest("blue")), stamped("pink")).unwrap();
    assert_has(&serve(yaml(&blue)).await, "does not match its digest");
    let [blue_manifest, pink_manifest] = [&blue, &pink].map(|pin| registry.blob_file(pin.rsplit(':').next().unwrap()));
    std::fs::copy(pink_manifest, blue_manifest).unwrap();
    assert_has(&serve(yaml(&blue)).await, "does not match its digest");
}

#[tokio::test]
#[ignore = "needs docker-registry and minisign: make test-all"]
async fn a_signature_travels_with_the_component() {
    let (registry, author) = (Registry::start(false).await, setup(""));
    let trust = trusting(&[&new_key(&author, "team")]);
    sign(&author, "blue.wasm", "team");
    registry.push(&author, "blue.wasm").await;
    let host = setup(&yaml(&registry.tag())).and(&trust).start().await;

    registry.push(&author, "pink.wasm").await;
    assert_has(&refused(&host.setup, "reload").await, "is not signed");
    write(&author, "pink.wasm.minisig", read(&author, "blue.wasm.minisig"));
    registry.push(&author, "pink.wasm").await;
    assert_has(&refused(&host.setup, "reload").await, "changed after it was signed");
    assert_eq!(version(&host).await, "blue");
}

#[tokio::test]
#[ignore = "needs docker-registry: make test-all"]
async fn a_login_comes_from_the_yaml_or_the_environment() {
    let registry = Registry::start(true).await;
    assert_has(&refused(&setup(""), &format!("push blue.wasm {}", registry.tag())).await, "refused access");
    let author = setup("").env("HELIX_REGISTRY_USERNAME", "ada").env("HELIX_REGISTRY_PASSWORD", "open-sesame");
    registry.push(&author, "blue.wasm").await;

    let with = |settings: &str| {
        let registries =
            format!("deploy: {{ registries: [{{ host: '{}', username: ada, {settings} }}] }}", registry.host);
        setup(&yaml(&registry.tag())).and(&registries)
    };
    let refusal = refused(&with("password: wrong-guess"), "serve").await;
    assert!(refusal.contains("refused access") && !refusal.contains("wrong-guess"), "{refusal}");
    assert_has(&refused(&with("password: open-sesame, plain-http: false"), "serve").await, "no answer");
    assert_eq!(version(&with("password: open-sesame").start().await).await, "blue");
}

#[tokio::test]
async fn check_reads_a_source_without_fetching_it() {
    let source = format!("oci://127.0.0.1:{}/app:1", free_port());
    assert_has(&ok(&setup(&yaml(&source)), "check").await, "is looked for when the host starts");
    for (source, reason) in [
        ("oci://app:1", "names no registry"),
        ("oci://localhost/App@sha256:12", "is not a reference"),
        ("oci://ada:secret@localhost/app", "a login belongs under `deploy.registries`"),
        ("https://localhost/app.wasm", "`https://` is not a source"),
        ("my app", "cannot be a deployed name"),
    ] {
        assert_has(&setup(&yaml(source)).mistake().await, reason);
    }
}
