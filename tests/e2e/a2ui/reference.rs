//! The examples of the Helix `a2ui://` reference, with only their addresses changed and what they
//! leave undefined added.

use serde_json::json;

use super::client::{ask, click, get, open, reply, shown, surfaces, texts};
use crate::support::{Script, ScriptedModel, Setup};

#[tokio::test]
async fn an_agent_answers_with_a_form() {
    let field = json!({"id": "root", "component": "TextField", "label": "Order", "value": {"path": "/order"}});
    let draws = Script::new().tool_call("c1", "draw_surface", json!({"components": [field]})).finish();
    let model = ScriptedModel::playing([draws, Script::says(["Which ", "one?"])]).await;
    let yaml = "
agents:
  - id: form-builder
    type: react
    model: { provider: openai, model: gpt-4o }

workflows:
  - id: a2ui
    trigger:
      uri: a2ui://127.0.0.1:${PORT}/surface?corsOrigin=https://app.example.com
    steps:
      - target: agent://form-builder
";
    let host = Setup::new(yaml).model(&model).start().await;
    let url = host.url("/surface?message=Show%20me%20today%27s%20orders&surface=orders");
    let orders = &surfaces(&open(get(&url, &[])).await.all().await)["orders"];
    assert!(orders.components.contains(&field));
    assert_eq!(texts(orders, "root"), ["Which one?"]);
    assert!(model.last_messages().contains(&"user: Show me today's orders".into()));
    let refused = get(&host.url("/surface"), &[]).send().await.unwrap();
    assert_eq!(refused.headers()["access-control-allow-origin"], "https://app.example.com");
}

const DASHBOARD: &str = "
workflows:
  - id: dashboard
    trigger: { uri: 'a2ui://127.0.0.1:${PORT}/dashboard' }
    steps:
      - transform:
          starlang: |
            %sl 2.0
            output application/x.a2ui-surface
            input payload
            ---
            # build a surface in Starlang (helper builtin)
            buildA2UISurface(payload)
";

#[tokio::test]
async fn starlang_builds_a_surface() {
    let host = Setup::new(DASHBOARD).start().await;
    assert_eq!(shown(&ask(&host.url("/dashboard"), &[("message", "Sales are up")]).await), ["Sales are up"]);
}

#[tokio::test]
async fn a_mistake_within_a_script_names_its_line_in_the_file() {
    let mistake = Setup::new(&DASHBOARD.replace("(payload)", "(body)")).mistake().await;
    assert!(mistake.contains("helix.yaml:13") && mistake.contains("no variable `body`"), "{mistake}");
}

#[tokio::test]
async fn actions_are_routed_by_their_type() {
    let yaml = r#"
workflows:
  - id: a2ui-actions
    trigger: { uri: 'a2ui://127.0.0.1:${PORT}/actions' }
    steps:
      - choice:
          - when: header("HelixA2UIEventType") == "submit"
            steps:
              - target: direct://submit-handler
          - otherwise:
              - log: { message: "ignoring unknown a2ui event" }
"#;
    let handler = "  - { id: handler, trigger: { uri: 'direct://submit-handler' }, \
                   steps: [transform: { starlang: \"{'saved': action.context.qty}\" }] }";
    let host = Setup::new(yaml).and(handler).start().await;
    let url = host.url("/actions");
    assert_eq!(reply(click(&url, "submit", "send", json!({"qty": 2}))).await, (200, json!({"saved": 2})));
    assert_eq!(reply(click(&url, "hover", "send", json!({}))).await.0, 200);
    host.wait_for_log("ignoring unknown a2ui event").await;
}
