//! Which models a pipeline may name.

use std::sync::Arc;

use helix_exchange::{ChatRequest, Code, RunScope};
use helix_wasm_host::model::{ProviderConfig, Providers};
use helix_wasm_host::settings::Text;

use super::at;
use crate::support::ScriptedModel;

#[tokio::test]
async fn a_grant_covers_one_provider_or_one_model() {
    let server = ScriptedModel::saying(&["ok"]).await;
    let yaml = format!("[{{ id: all, {0} }}, {{ id: some, {0} }}, {{ id: none, {0} }}]", at(&server));
    let providers = Providers::new(&serde_saphyr::from_str::<Vec<ProviderConfig>>(&yaml).unwrap()).unwrap();
    let models = providers.models(None, &["all", "some/org/small"].map(Text::literal)).unwrap();
    let scope = Arc::new(RunScope::new("run".into(), 100, 1000, 1000));
    let ask = |model: Option<&str>| {
        models.chat(&scope, ChatRequest { model: model.map(Into::into), ..ChatRequest::default() }).1
    };

    for granted in ["all/any", "some/org/small"] {
        assert_eq!(ask(Some(granted)).await.unwrap().text, "ok");
    }
    let refused = [
        (Some("some/org/large"), r#"allow: { models: ["some/org/large"] }"#),
        (Some("none/any"), r#"allow: { models: ["none/any"] }"#),
        (Some("all"), "`provider/model`"),
        (None, "`model: {"),
    ];
    for (model, cure) in refused {
        let failure = ask(model).await.unwrap_err();
        assert!(failure.code == Code::Denied && failure.message.contains(cure), "{failure}");
    }
    assert_eq!(Vec::from_iter(server.requests().iter().map(|request| &request.body["model"])), ["any", "org/small"]);
}
