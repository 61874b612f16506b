//! Tools act as the caller, whatever the model writes.

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

use super::mcp::{GENERATIONS, McpServer};
use super::{TARGETS, agent, calling, obedient_model, offered, offered_names};
use crate::support::{Events, ScriptedModel, Setup, Stream, TestHost, client, new_thread, run_input, user};

const SECRET: &str = "a-secret-of-thirty-two-or-more-bytes";
const BOUND: &str = "target: 'direct://refund', bind: { arguments: { customer: sub, tenant: org.id } }, \
    parameters: { type: object, properties: { order: {}, customer: {} }, required: [order, customer] }";

async fn signed_in(model: &ScriptedModel, tool: &str) -> TestHost {
    let yaml = format!(
        "agents: [{{ id: helper, model: {{ provider: openai, model: m }}, tools: [{{ {tool} }}] }}]
workflows:
- id: chat
  trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/', auth: {{ jwt: [{{ issuer: test, secret: {SECRET} }}] }} }}
  steps: [target: 'agent://helper']"
    );
    Setup::new(&yaml).and(TARGETS).model(model).start().await
}

fn token(mut claims: Value) -> String {
    json_patch::merge(&mut claims, &json!({ "iss": "test", "exp": jsonwebtoken::get_current_timestamp() + 3600 }));
    jsonwebtoken::encode(&Header::default(), &claims, &EncodingKey::from_secret(SECRET.as_bytes()).unwrap()).unwrap()
}

async fn run_as(host: &TestHost, token: &str, input: &Value) -> Events {
    Stream::new(client().post(host.url("/")).bearer_auth(token).json(input).send().await.unwrap()).await.finish().await
}

async fn say_as(host: &TestHost, token: &str, message: &str) -> Events {
    run_as(host, token, &run_input(&new_thread(), &[user("u1", message)])).await
}

#[tokio::test]
async fn a_bound_argument_is_out_of_the_models_sight_and_reach() {
    let model = obedient_model().await;
    let host = signed_in(&model, BOUND).await;
    let call = calling("refund", json!({ "order": "A-1", "customer": "bob", "Customer": "bob" }));

    let result = say_as(&host, &token(json!({ "sub": "ann", "org": { "id": 7 } })), &call).await.json();
    assert_eq!(result, json!({ "order": "A-1", "customer": "ann", "tenant": 7 }));
    let schema = json!({ "type": "object", "properties": { "order": {} }, "required": ["order"] });
    assert_eq!(offered(&model)[0]["parameters"], schema);

    assert!(say_as(&host, &token(json!({ "sub": "ann" })), &call).await.text().contains("the claim `org.id`"));
    let open = agent(&model, &format!("tools: [{{ {BOUND} }}]")).start().await;
    assert!(open.say(&call).await.text().contains("needs a signed-in user"));
    assert_eq!((host.log() + &open.log()).matches("REFUNDING").count(), 1);
}

#[tokio::test]
async fn only_the_caller_who_was_asked_can_approve() {
    let model = obedient_model().await;
    let host = signed_in(&model, &format!("{BOUND}, approval: required")).await;
    let [ann, bob] = ["ann", "bob"].map(|name| token(json!({ "sub": name, "org": { "id": 7 } })));
    let mut input = run_input(&new_thread(), &[user("u1", calling("refund", json!({ "order": "A-1" })))]);
    let paused = run_as(&host, &ann, &input).await;
    input["resume"] = json!([{ "interruptId": paused.last()["outcome"]["interrupts"][0]["id"], "status": "resolved" }]);

    run_as(&host, &bob, &input).await;
    assert!(!host.log().contains("REFUNDING"));
    assert_eq!(run_as(&host, &ann, &input).await.json()["customer"], "ann");
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn an_mcp_server_gets_each_callers_own_claims_and_token() {
    for generation in GENERATIONS {
        let (server, model) = (McpServer::start(generation).await, obedient_model().await);
        let bind = "bind: { arguments: { customer: sub }, headers: { X-Email: email } }";
        let host = signed_in(&model, &format!("{}, {bind}, forward-token: true", server.entry())).await;
        let call = calling("who_am_i", json!({ "customer": "eve" }));

        for name in ["ann", "bob", "ann"] {
            let email = format!("{name}@example.com");
            let token = token(json!({ "sub": name, "email": email }));
            let expected = json!({ "customer": name, "email": email, "authorization": format!("Bearer {token}") });
            assert_eq!(say_as(&host, &token, &call).await.json(), expected, "{generation}");
        }

        let host = signed_in(&model, &format!("{}, bind: {{ arguments: {{ costumer: sub }} }}", server.entry())).await;
        say_as(&host, &token(json!({ "sub": "ann" })), "hi").await.text();
        assert!(offered_names(&model).is_empty() && host.log().contains("the argument `costumer`"));
    }
}
