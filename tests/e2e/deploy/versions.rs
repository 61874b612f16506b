//! `deploy`, `list`, `rollback` and `remove`.

use std::cell::Cell;
use std::sync::Arc;

use http::Method;
use tokio::sync::Semaphore;

use super::*;

#[tokio::test]
async fn a_name_answers_503_until_deployed_and_its_versions_survive_a_restart() {
    let mut host = setup(&yaml("app")).start().await;
    assert_eq!(status(&host).await, 503);
    assert_has(&ok(&host.setup, "list").await, "not deployed; used by wasm://p");
    let said = ok(&host.setup, "deploy blue.wasm --name app").await;
    assert_eq!(said, format!("app is at version {}, serving wasm://p\n", &digest("blue")[..12]));
    assert_eq!(version(&host).await, "blue");
    ok(&host.setup, "deploy pink.wasm --name app").await;
    host.restart().await;
    assert_eq!(version(&host).await, "pink");

    ok(&host.setup, "rollback app").await;
    assert_eq!(version(&host).await, "blue");
    let list = ok(&host.setup, "list").await;
    let row = |stamp| list.lines().find(|row| row.contains(&digest(stamp)[..12])).unwrap();
    assert!(row("pink").ends_with("rolled back") && row("blue").ends_with("live; used by wasm://p"), "{list}");
    assert_has(&refused(&host.setup, "rollback app").await, "no earlier version");
    host.restart().await;
    assert_eq!(version(&host).await, "blue");
    ok(&host.setup, &format!("rollback app --to {}", &digest("pink")[..8])).await;
    assert_eq!(version(&host).await, "pink");
    assert_has(&refused(&host.setup, "rollback other").await, "nothing is deployed as \"other\"");
}

#[tokio::test]
async fn removing_frees_what_no_other_name_has() {
    let host = setup(&yaml("app")).file("gone.wasm", stamped("gone")).start().await;
    for command in ["deploy blue.wasm --name app", "deploy gone.wasm --name app"] {
        ok(&host.setup, command).await;
    }
    assert_has(&ok(&host.setup, "deploy blue.wasm").await, "no pipeline has `source: blue`");
    let is_compiled = || {
        let mut files = std::fs::read_dir(concat!(env!("CARGO_TARGET_TMPDIR"), "/compiled")).unwrap();
        let digest = digest("gone");
        files.any(|file| file.unwrap().file_name().to_string_lossy().starts_with(&digest))
    };
    assert!(is_compiled());
    assert_has(&ok(&host.setup, "remove app").await, "wasm://p will answer 503");
    assert_eq!(status(&host).await, 503);
    assert!(!is_compiled());
    let store = helix_wasm_host::session::open_deployments(&Default::default(), &host.setup.path(".helix")).await;
    assert_eq!(store.unwrap().blobs().await.unwrap(), [digest("blue")]);
    assert_has(&refused(&host.setup, "remove app").await, "nothing is deployed");
}

#[tokio::test]
async fn an_eleventh_version_frees_the_first() {
    let host = setup(&yaml("app")).start().await;
    for number in 0..=10 {
        write(&host.setup, "app.wasm", stamped(&format!("v{number:03}")));
        ok(&host.setup, "deploy app.wasm").await;
    }
    let store = helix_wasm_host::session::open_deployments(&Default::default(), &host.setup.path(".helix")).await;
    let kept = store.unwrap().blobs().await.unwrap();
    assert!(kept.len() == 10 && !kept.contains(&digest("v000")), "{kept:?}");
}

#[tokio::test]
async fn a_run_in_flight_finishes_on_its_version() {
    let gate = Arc::new(Semaphore::new(0));
    let model = ScriptedModel::playing([Script::new().gate(&gate).token("x").finish()]).await;
    let host = setup(&yaml("app")).model(&model).start().await;
    ok(&host.setup, "deploy blue.wasm --name app").await;
    let mut run = host.open(&message("wait")).await;
    run.until("TEXT_MESSAGE_CONTENT").await;
    ok(&host.setup, "deploy pink.wasm --name app").await;
    assert_eq!(version(&host).await, "pink");
    gate.add_permits(1);
    assert_eq!(run.finish().await.text(), "blueblue");
}

#[tokio::test]
async fn a_bad_component_is_refused_with_the_reason_and_the_old_one_serves_on() {
    let host = setup(&yaml("app")).start().await;
    ok(&host.setup, "deploy blue.wasm --name app").await;
    let too_large = [stamped("blue"), vec![0; 64 << 20]].concat();
    let cases: [(&[u8], &str); 7] = [
        (b"", "is not a WebAssembly component"),
        (b"fn main() {}", "is not a WebAssembly component"),
        (b"\0asm\x01\0\0\0", "is a core WebAssembly module"),
        (&stamped("blue")[..5000], "does not compile"),
        (b"\0asm\x0d\0\x01\0", "does not fit the helix:pipeline world"),
        (&too_large, "is larger than 64 MiB"),
        (&built("grants"), "(helix.yaml:2) add `allow: { http: [ORIGIN] }`"),
    ];
    for (wasm, reason) in cases {
        write(&host.setup, "bad.wasm", wasm);
        assert_has(&refused(&host.setup, "deploy bad.wasm --name app").await, reason);
        assert_eq!(version(&host).await, "blue");
    }
    let upload = admin_call(&host.setup, Method::PUT, "/deployments/app").body(vec![0; (64 << 20) + 1]);
    assert_eq!(upload.send().await.unwrap().status(), 413);
    assert_has(&refused(&host.setup, "deploy blue.wasm --name ../app").await, "cannot be a deployed name");
    assert_has(&refused(&host.setup, "deploy missing.wasm").await, "cannot read missing.wasm");
    assert_eq!(ok(&host.setup, "list").await.lines().count(), 2);
}

#[tokio::test]
async fn every_pipeline_that_uses_a_name_must_grant_what_a_version_imports() {
    let host = setup(&yaml("app")).start().await;
    ok(&host.setup, "deploy blue.wasm --name app").await;
    ok(&host.setup, &format!("deploy {}/echo.wasm --name app", guests().display())).await;
    write(&host.setup, "helix.yaml", yaml("app").replace("workflows:", "- { id: bare, source: app }\nworkflows:"));
    ok(&host.setup, "reload").await;
    for command in ["deploy pink.wasm --name app", "rollback app"] {
        let refusal = refused(&host.setup, command).await;
        assert_has(&refusal, "imports `model`, which wasm://bare is not granted; to its entry (helix.yaml:3) add");
    }
    assert_eq!(host.say("echo").await.text(), "echo");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_hundred_deploys_and_rollbacks_under_load_fail_no_request_and_leak_nothing() {
    const WARM_UP: usize = 10;
    let host = setup(&yaml("app")).and("sessions: { store: none }").start().await;
    ok(&host.setup, "deploy blue.wasm --name app").await;
    let process = |file: &str| std::fs::read_to_string(format!("/proc/{}/{file}", host.pid())).unwrap();
    let held = || {
        let status = process("status");
        let kib = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
        // The live version's data is mapped too, once for each slot that it has happened to use.
        let code = process("maps").lines().filter(|line| line.contains("r-xp") && line.contains(".cwasm")).count();
        (kib.parse::<usize>().unwrap(), code)
    };
    let (is_done, answered, pink) = (Cell::new(false), Cell::new(0), bytes::Bytes::from(stamped("pink")));
    let load = async || {
        let client = client();
        while !is_done.get() {
            let response = client.post(host.url("/")).json(&message("hi")).send().await.unwrap();
            let text = Stream::new(response).await.finish().await.text();
            assert!(text == "blue" || text == "pink", "{text}");
            answered.set(answered.get() + 1);
        }
    };
    let changes = async {
        let mut before = (0, 0);
        for round in 0..WARM_UP + 100 {
            if round == WARM_UP {
                before = held();
            }
            let deploy = admin_call(&host.setup, Method::PUT, "/deployments/app").body(pink.clone());
            let rollback = admin_call(&host.setup, Method::POST, "/deployments/app/rollback");
            for (change, stamp) in [(deploy, "pink"), (rollback, "blue")] {
                assert_eq!(change.send().await.unwrap().status(), 200);
                assert_eq!(version(&host).await, stamp);
            }
        }
        is_done.set(true);
        before
    };
    let ((kib_before, mappings_before), ..) = tokio::join!(changes, load(), load(), load());
    let (kib, mappings) = held();
    println!("{} runs; {kib_before} to {kib} KiB; {mappings_before} to {mappings} mappings of code", answered.get());
    assert!(answered.get() > 200);
    // Keeping the bytes of each of the 200 versions loaded would take more than twice this.
    assert!(kib < kib_before + 100 * pink.len() / 1024, "{kib_before} KiB grew to {kib}");
    eventually("old code to be unmapped", async || held().1 == 1).await;
}
