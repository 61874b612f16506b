//! The commands that need no running host.

use super::*;

#[tokio::test]
async fn run_prints_the_answer_of_a_file_a_target_or_a_workflow() {
    let setup = Setup::guest("echo", "").file("notes.txt", "Buy milk.");
    for target in [&format!("{}/echo.wasm", guests().display()), "wasm://echo", "echo", "chat"] {
        assert_eq!(succeeds(setup.run(&["run", target, "Hello there"]).await), "Hello there\n");
    }
    let answer = ok(&setup, "run echo Read --file notes.txt").await;
    assert!(answer.contains("notes.txt") && answer.contains("Buy milk."), "{answer}");
    let piped =
        setup.command(&["run", "echo", "-"]).stdin(std::fs::File::open(setup.path("notes.txt")).unwrap()).output();
    assert_eq!(succeeds(piped.unwrap()), "Buy milk.\n");
    assert_has(&refused(&setup, "run wasm://other hi").await, "these are: wasm://echo, chat");
    assert_has(&refused(&setup, "run echo hi --file missing.pdf").await, "cannot read missing.pdf");
}

#[tokio::test]
async fn run_fails_when_the_run_does_and_shows_the_grant_to_add() {
    let output = setup("").run(&["run", "blue.wasm", "wait"]).await;
    assert_eq!(output.stdout, b"blue\n");
    let stderr = fails(output);
    assert_has(&stderr, "(denied)");
    assert_has(&stderr, "`allow: { models: [PROVIDER] }`");
}

#[tokio::test]
async fn inspect_lists_imports_and_the_grants_that_they_need() {
    let setup = setup("");
    let inspect = async |name: &str| ok(&setup, &format!("inspect {}/{name}.wasm", guests().display())).await;
    assert_has(&inspect("echo").await, "It needs no grants.");
    let all = inspect("grants").await;
    for line in
        ["  helix:pipeline/routes@0.1.0\n", "allow: { models:", "tools: [", "allow: { routes:", "allow: { http:"]
    {
        assert_has(&all, line);
    }
    assert_has(&inspect("order-lookup").await, "\"properties\"");
    assert_has(&ok(&setup, "inspect blue.wasm").await, &digest("blue"));
    assert_has(&refused(&setup, "inspect helix.yaml").await, "helix.yaml is not a WebAssembly component");
}

#[tokio::test]
async fn every_command_has_an_example_and_completions() {
    let setup = Setup::new("");
    let completions = ok(&setup, "completions bash").await;
    for (parent, known) in [("", "deploy"), ("sessions ", "erase")] {
        let help = ok(&setup, &format!("{parent}--help")).await;
        let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
        let commands: Vec<_> = listed.filter_map(|line| line[2..].split(' ').next()).collect();
        assert!(commands.contains(&known), "{help}");
        for command in commands.into_iter().filter(|command| !matches!(*command, "" | "help")) {
            let help = ok(&setup, &format!("{parent}{command} --help")).await;
            assert_has(&help, &format!("\n  helix-wasm-host {parent}{command}"));
            assert_has(&completions, command);
        }
    }
    let version = ok(&setup, "--version").await;
    assert!(version.contains("(Wasmtime 48.") && version.contains("WIT helix:pipeline@0.1.0)"), "{version}");
}

#[tokio::test]
async fn the_schema_describes_the_yaml() {
    let schema: serde_json::Value = serde_json::from_str(&ok(&Setup::new(""), "schema").await).unwrap();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["$defs"]["PipelineConfig"]["required"], serde_json::json!(["id", "source"]));
    assert_eq!(schema["$defs"]["DeployConfig"]["properties"]["trusted-keys"]["items"]["type"], "string");
}
