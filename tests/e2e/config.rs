//! Reading the YAML: each mistake names its line and its remedy.

use crate::support::*;

const AGENT: &str = "agents: [{ id: a, model: { provider: openai, model: m } }]\n";

/// A file whose line 4 is the trigger and whose line 6 is the step.
fn workflow(uri: &str, step: &str) -> String {
    format!("{AGENT}workflows:\n  - id: w\n    trigger: {{ uri: '{uri}' }}\n    steps:\n      - {step}\n")
}

async fn assert_mistakes(cases: &[(String, u32, &str)]) {
    for (yaml, line, remedy) in cases {
        let message = Setup::new(yaml).mistake().await;
        assert!(message.contains(&format!("helix.yaml:{line}: ")) && message.contains(remedy), "{yaml}\n{message}");
    }
}

#[tokio::test]
async fn mistakes_in_triggers() {
    let trigger = |uri| workflow(uri, "target: agent://a");
    assert_mistakes(&[
        (trigger("agui://0.0.0.0/?corsorigin=x"), 4, "unknown parameter `corsorigin`; agui:// takes corsOrigin, "),
        (trigger("agui://0.0.0.0/?native=yes"), 4, "must be true or false"),
        (trigger("agui://0.0.0.0/?name=a&name=b"), 4, "given twice"),
        (trigger("agui://0.0.0.0/?corsOrigin=app.example.com"), 4, "an origin like"),
        (trigger("agui://0.0.0.0:99999/"), 4, "invalid port"),
        (trigger("agui://4100/"), 4, "for a port, write agui://:4100/"),
        (trigger("agui://0.0.0.0/?maxBody=20"), 4, "a size with its unit"),
        (trigger("a2ui://0.0.0.0/?version=v7"), 4, "`version` must be"),
        (trigger("http://0.0.0.0/"), 4, "not a trigger"),
        (trigger("seda://q?concurrentConsumers=0"), 4, "1 or more"),
        (trigger("direct://"), 4, "needs a name"),
        (
            trigger("agui://h:1/") + "  - { id: v, trigger: { uri: 'a2ui://h:1' }, steps: [target: 'agent://a'] }",
            7,
            "line 4 already",
        ),
        (
            trigger("agui://h:1/")
                + "  - { id: v, trigger: { uri: 'agui://h:1/agent' }, steps: [target: 'agent://a'] }",
            7,
            "line 4 serves /agent itself",
        ),
        ("workflows:\n  - id: w\n    trigger: agui://0.0.0.0/".into(), 3, "`trigger: { uri: "),
        (
            "workflows:\n  - { id: w, trigger: { uri: 'agui://0.0.0.0/' } }".into(),
            2,
            "no direct:// or seda:// workflow",
        ),
        ("workflows:\n  - { id: w, trigger: { uri: 'agui://0.0.0.0/?native=true' } }".into(), 2, "has no steps"),
    ])
    .await;
}

#[tokio::test]
async fn mistakes_in_steps() {
    let step = |step| workflow("direct://w", step);
    assert_mistakes(&[
        (step("target: agent://nobody"), 6, "add an entry with `id: nobody` under `agents:`"),
        (step("target: direct://submit-handler"), 6, "add a workflow with `trigger: { uri: direct://submit-handler }`"),
        (step("target: agui://0.0.0.0:4100/"), 6, "cannot be a target"),
        (step("target: a2ui://0.0.0.0:4200/"), 6, "cannot be a target"),
        (step("target: a"), 6, "has no scheme; write it like agent://NAME"),
        (step("agent://a"), 6, "`- target: agent://helper`"),
        (step("target: direct://w"), 6, "cycle, direct://w -> direct://w"),
        (step("targt: agent://a"), 6, "targt"),
        (step("{ target: 'agent://a', log: { message: hi } }"), 6, "its own `-`"),
        (step("set-header: { name: X }"), 6, "either a `value` or an `expression`"),
        (step("choice:\n          - when: header(\"X\" ==\n            steps: []"), 7, ""),
        (step("choice:\n          - otherwise: []\n          - { when: 'true', steps: [] }"), 7, "move it to the end"),
        (step("log: { message: '${NOT_SET_ANYWHERE}' }"), 6, "NOT_SET_ANYWHERE is not set"),
    ])
    .await;
}

#[tokio::test]
async fn mistakes_in_agents_and_pipelines() {
    let pipeline = |entry: &str| format!("pipelines:\n  - id: p\n    {entry}\n");
    let echo_with = |entry: &str| pipeline(&format!("source: ${{GUESTS}}/echo.wasm\n    {entry}"));
    assert_mistakes(&[
        ("agents:\n  - id: a\n    system_prompt: hi\n".into(), 3, "system-prompt"),
        ("agents:\n  - id: a\n    model: { provider: nobody, model: m }\n".into(), 3, "add it under `providers:`"),
        ("agents:\n  - id: a\n    model: gpt-4o\n".into(), 3, "`model: { provider: "),
        ("agents:\n  - id: a\n    max-steps: ${N:-3}\n".into(), 3, "takes a whole number"),
        ("agents: helper\n".into(), 1, "takes a list"),
        ("agents:\n\t- id: a\n".into(), 2, "tab"),
        (AGENT.replace("}]", "},\n  { id: a, model: { provider: openai, model: m } }]"), 2, "defined twice"),
        ("agents:\n  - id:\u{a0}a\n".into(), 2, "no-break space"),
        (pipeline("source: ./missing.wasm"), 3, "missing.wasm"),
        (pipeline("source: ./helix.yaml"), 3, "not a WebAssembly component"),
        (echo_with("allow: { http: ['https://api.example.com/v1'] }"), 4, "takes origins"),
        (echo_with("allow: { routes: ['wasm://p'] }"), 4, "cycle"),
        (echo_with("limits: { memory: lots }"), 4, "lots"),
        (echo_with("limits: { memory: 64 }"), 4, "`64` is not a size with its unit"),
        (echo_with("limits: { deadline: 2h }"), 2, "top-level `limits:`"),
    ])
    .await;
}

#[tokio::test]
async fn a_misplaced_secret_is_named_and_not_repeated() {
    for (setting, remedy) in [
        ("api-key:SECRET", "put a space after `api-key:`"),
        ("base-url: 'http://ann:SECRET@127.0.0.1/v1'", "may not hold a user name or password"),
    ] {
        let message = Setup::new(&format!("providers: [{{ id: p, type: openai, {setting} }}]")).mistake().await;
        assert!(message.contains(remedy) && !message.contains("SECRET"), "{message}");
    }
}

#[tokio::test]
async fn check_says_when_there_is_nothing_to_serve() {
    assert!(Setup::new("").mistake().await.contains("nothing to serve"));
    assert!(succeeds(Setup::new(AGENT).run(&["check"]).await).contains("for `run` alone"));
    let folder = Setup::new("").run(&["check", "."]).await;
    assert!(String::from_utf8_lossy(&folder.stderr).contains("cannot be read: Is a directory"));
}

#[tokio::test]
async fn leading_zeros_are_kept() {
    let yaml = workflow("agui://127.0.0.1:${PORT}/", "set-property: { name: zip, value: 01234 }")
        + "      - transform: { starlang: \"[property('zip')]\" }\n";
    assert_eq!(Setup::new(&yaml).start().await.say("hi").await.json(), serde_json::json!(["01234"]));
}

#[tokio::test]
async fn a_core_module_is_told_from_a_component() {
    let setup = Setup::new("pipelines: [{ id: p, source: ./core.wasm }]").file("core.wasm", b"\0asm\x01\0\0\0");
    assert!(setup.mistake().await.contains("build it for the target wasm32-wasip2"));
    let setup = setup.file("core.wasm", b"\0asm\x0d\0\x01\0");
    assert!(setup.mistake().await.contains("does not fit the helix:pipeline world"));
}

#[tokio::test]
async fn a_port_in_use_stops_start_up() {
    let setup = Setup::guest("echo", "");
    let _taken = std::net::TcpListener::bind(("127.0.0.1", setup.port)).unwrap();
    let output = setup.run(&["serve"]).await;
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("helix.yaml:3: cannot listen on"), "{message}");
}

#[tokio::test]
async fn default_ports_and_loopback() {
    let setup = Setup::new(&workflow("agui://0.0.0.0/chat?name=front", "target: agent://a"))
        .and("  - { id: v, trigger: { uri: 'a2ui:///' }, steps: [target: 'agent://a'] }");
    let report = succeeds(setup.run(&["check"]).await);
    assert!(report.contains("AG-UI at http://0.0.0.0:4100/chat (front) -> workflow `w`"), "{report}");
    assert!(report.contains("A2UI at http://127.0.0.1:4200/ (helix-a2ui) -> workflow `v`"), "{report}");
}

#[tokio::test]
async fn a_component_needs_no_yaml() {
    let echo = guests().join("echo.wasm");
    let report = succeeds(Setup::new("not: used").run(&["check", echo.to_str().unwrap()]).await);
    assert!(report.contains("AG-UI at http://127.0.0.1:4100/ "), "{report}");
}

#[tokio::test]
async fn a_file_is_read_however_it_was_saved() {
    let yaml = workflow("agui://127.0.0.1:${PORT}/", "set-header: { name: Größe, value: 'é ${UNSET:-x} $${KEPT}' }")
        + "      - transform: { starlang: \"%sl 2.0\\noutput text/plain\\n---\\nheader('Größe')\" }\n";
    let windows = format!("\u{feff}---\n{yaml}").replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [yaml.into_bytes(), windows.into_bytes(), utf16] {
        let host = Setup::new("").file("helix.yaml", saved).start().await;
        assert_eq!(host.say("hi").await.text(), "é x ${KEPT}");
    }
}

#[tokio::test]
async fn a_number_may_be_quoted_and_the_report_may_go_unread() {
    let setup = Setup::new("agents: [{ id: a, model: { provider: openai, model: m }, max-steps: '5' }]");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    succeeds(setup.command(&["check"]).stdout(writer).output().unwrap());
}

#[tokio::test]
async fn five_thousand_workflows_load() {
    let workflow =
        |n| format!("  - {{ id: w{n}, trigger: {{ uri: 'agui://127.0.0.1/w{n}' }}, steps: [target: 'agent://a'] }}\n");
    let yaml = format!("{AGENT}workflows:\n{}", (0..5000).map(workflow).collect::<String>());
    assert_eq!(succeeds(Setup::new(&yaml).run(&["check"]).await).matches("AG-UI at").count(), 5000);
}
