//! The example guests, in the real host.

use axum::extract::RawQuery;
use axum::routing::get;
use serde_json::json;

use crate::support::{Script, ScriptedModel, Setup, serve};

const MODEL: &str = "model: { provider: openai, model: m }";

#[tokio::test]
async fn guardrail_redacts_across_tokens() {
    let model = ScriptedModel::saying(&["Ask an", "n@exam", "ple.com about 41", "11 1111 ", "1111 1111."]).await;
    let host =
        Setup::guest("guardrail", &format!("{MODEL}, allow: {{ models: [openai] }}")).model(&model).start().await;
    assert_eq!(host.say("Who knows?").await.text(), "Ask [email] about [card].");
}

#[tokio::test]
async fn retrieval_shows_the_model_what_it_found() {
    let search = async |RawQuery(query)| axum::Json(json!([{ "title": query, "text": "30 days." }]));
    let origin = serve(axum::Router::new().route("/find", get(search))).await;
    let model = ScriptedModel::saying(&["A month."]).await;
    let allow = format!("allow: {{ models: [openai], http: [{{ origin: '{origin}', private: true }}] }}");
    let entry = format!("{MODEL}, config: {{ url: '{origin}/find' }}, {allow}");
    let host = Setup::guest("retrieval", &entry).model(&model).start().await;
    assert_eq!(host.say("Any returns?").await.text(), "A month.");
    let shown = model.last_messages().concat();
    assert!(shown.contains("q=Any+returns%3F") && shown.contains("30 days."), "{shown}");
}

#[tokio::test]
async fn router_hands_the_conversation_to_the_chosen_agent() {
    let model = ScriptedModel::playing([Script::says(["2"]), Script::says(["Refunded."])]).await;
    let entry = format!(
        "{MODEL}, allow: {{ models: [openai], routes: ['agent://support', 'agent://billing'] }}, config: {{ agents: \
         [{{ target: 'agent://support', handles: Faults }}, {{ target: 'agent://billing', handles: Invoices }}] }}"
    );
    let agents =
        ["support", "billing"].map(|id| format!("{{ id: {id}, type: react, {MODEL}, system-prompt: Be {id} }}"));
    let host =
        Setup::guest("router", &entry).and(&format!("agents: [{}]", agents.join(", "))).model(&model).start().await;
    assert_eq!(host.say("I paid twice").await.text(), "Refunded.");
    let shown = model.last_messages().concat();
    assert!(shown.contains("Be billing") && shown.contains("I paid twice"), "{shown}");
}
