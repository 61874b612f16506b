//! The example application, as it is in the repository.

use serde_json::{Value, json};

use super::Screen;
use crate::support::{Script, ScriptedModel, Setup, project_root};

#[tokio::test]
async fn an_order_is_shown_as_a_card_and_refunded_after_approval() {
    let order = json!({ "order": "A-1001" });
    let model = ScriptedModel::playing([
        Script::new().tool_call("c1", "order-lookup", order.clone()).finish(),
        Script::says(["Here it is."]),
        Script::new().tool_call("c2", "refund", order).finish(),
        Script::says(["The money is on its way."]),
    ])
    .await;
    let config = project_root().join("examples/support-desk/helix.yaml");
    let host = Setup::new("").model(&model).start_with(&["serve", "--config", config.to_str().unwrap()]).await;
    let screen = Screen::new(host.url("/kiosk"));
    let shows = |messages: &[Value], words: &str| json!(messages).to_string().contains(words);

    let card = screen.ask("Where is A-1001?").await;
    assert!(shows(&card, "Trail running shoes") && shows(&card, "Here it is"), "{}", json!(card));

    let question = screen.press(&card, "refund").await;
    assert!(model.last_messages().pop().unwrap().contains("A-1001"));
    assert!(shows(&question, "Approve") && !shows(&question, "refunded"), "{}", json!(question));

    let answer = screen.press(&question, "helix.answer").await;
    assert!(shows(&answer, "refunded") && shows(&answer, "on its way"), "{}", json!(answer));
    let result = model.last_messages().pop().unwrap();
    assert!(result.starts_with("tool: ") && result.contains("refunded"), "{:?}", model.last_messages());
}
