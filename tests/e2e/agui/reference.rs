//! The configurations of the Helix `agui://` reference, with only their ports changed.

use crate::support::*;

const HELPER: &str = r#"
agents:
  - id: helper
    type: react
    model: { provider: openai, model: gpt-4o }
    system-prompt: "You are a helpful assistant."
"#;

#[tokio::test]
async fn a_single_agent_endpoint() {
    let model = ScriptedModel::saying(&["Hel", "lo"]).await;
    let workflows = "
workflows:
  - id: chat
    trigger:
      uri: agui://0.0.0.0:${PORT}/?corsOrigin=https://app.example.com
    steps:
      - target: agent://helper
";
    let host = Setup::new(HELPER).and(workflows).model(&model).start().await;
    assert_eq!(host.say("hi").await.deltas(), ["Hel", "lo"]);
    assert_eq!(model.last_messages(), ["system: You are a helpful assistant.", "user: hi"]);
    let request = &model.requests()[0];
    assert_eq!((request.uri.path(), &request.body["model"]), ("/v1/chat/completions", &"gpt-4o".into()));
    assert_eq!(request.headers["authorization"], "Bearer test-key");
}

#[tokio::test]
async fn two_workflows_on_one_port() {
    let model = ScriptedModel::start(|request| Script::says([request["model"].as_str().unwrap()])).await;
    let workflows = "
workflows:
  - id: agui-research
    trigger: { uri: agui://0.0.0.0:PORT/research?native=true }
    steps:
      - target: agent://researcher

  - id: agui-translate
    trigger: { uri: agui://0.0.0.0:PORT/translate?native=true }
    steps:
      - target: agent://translator
";
    let setup = Setup::new("").model(&model);
    let workflows = workflows.replace("PORT", &setup.port.to_string());
    let setup = setup.and(&workflows);
    assert!(setup.mistake().await.contains("helix.yaml:7: agent://researcher is not defined"));

    let agents = "
agents:
  - { id: researcher, type: react, model: { provider: openai, model: r } }
  - { id: translator, type: react, model: { provider: openai, model: t } }";
    let host = setup.and(agents).start().await;
    for (path, answer) in [("/research", "r"), ("/translate/", "t")] {
        let response = host.post(path, &run_input("t", &[user("u", "hi")])).await;
        assert_eq!(Stream::new(response).await.finish().await.text(), answer);
    }
    assert_eq!(host.post("/researcher", &run_input("t", &[user("u", "hi")])).await.status(), 404);
}

#[tokio::test]
async fn discovery_of_a_direct_workflow() {
    let model = ScriptedModel::saying(&["found"]).await;
    let workflows = "
workflows:
  - id: ask
    trigger: { uri: direct://ask }
    steps:
      - target: agent://helper

  - id: agui-server
    trigger: { uri: agui://0.0.0.0:PORT/ }   # no steps of its own
    steps: []
";
    let setup = Setup::new(HELPER).model(&model);
    let workflows = workflows.replace("PORT", &setup.port.to_string());
    let setup = setup.and(&workflows);
    let leads_to = format!("http://0.0.0.0:{}/ (helix-agui) -> workflow `ask`", setup.port);
    assert!(succeeds(setup.run(&["check"]).await).contains(&leads_to));
    let host = setup.start().await;
    assert!(host.log().contains(&leads_to));
    assert_eq!(host.say("hi").await.text(), "found");
}
