//! The built-in agent and its tools.

mod approvals;
mod caller;
mod clients;
mod config;
mod drawing;
mod front_end;
mod mcp;
mod support_desk;
mod tools;

use serde_json::{Value, json};

use crate::support::{Events, Script, ScriptedModel, Setup, Stream, client};

/// Tools to choose from. `direct://refund` writes a line to the log each time that it runs.
const TARGETS: &str = r"
- id: refund
  description: Refunds an order.
  trigger: { uri: 'direct://refund' }
  steps: [log: { message: REFUNDING }, target: 'wasm://echo']
pipelines:
- { id: echo, source: '${GUESTS}/echo.wasm' }
- id: order-lookup
  source: ${GUESTS}/order-lookup.wasm
  config: { orders: { A-1: { item: Lamp, total: $9, status: shipped } } }";

const REFUND: &str = "target: 'direct://refund', parameters: { type: object, properties: { order: { type: string } } }";

/// Makes the calls that the user's message lists as JSON, and answers results by repeating them.
async fn obedient_model() -> ScriptedModel {
    ScriptedModel::start(|request| {
        let messages = request["messages"].as_array().unwrap();
        let content = |message: &Value| message["content"].as_str().unwrap().to_owned();
        let results = messages.rsplit(|message| message["role"] != "tool").next().unwrap();
        let Ok(calls) = serde_json::from_str::<Vec<(String, Value)>>(&content(messages.last().unwrap())) else {
            let heard = if results.is_empty() { &messages[messages.len() - 1..] } else { results };
            return Script::says([&*Vec::from_iter(heard.iter().map(content)).join(" | ")]);
        };
        let id = || uuid::Uuid::new_v4().to_string();
        calls
            .into_iter()
            .fold(Script::new(), |script, (name, arguments)| script.tool_call(&id(), &name, arguments))
            .finish()
    })
    .await
}

/// The message that has the obedient model make one call.
fn calling(name: &str, arguments: Value) -> String {
    json!([[name, arguments]]).to_string()
}

fn agent(model: &ScriptedModel, entry: &str) -> Setup {
    Setup::agent(model, entry).and(TARGETS)
}

/// The tools in the model's last request.
fn offered(model: &ScriptedModel) -> Vec<Value> {
    let request = model.requests().pop().unwrap();
    request.body["tools"].as_array().into_iter().flatten().map(|tool| tool["function"].clone()).collect()
}

fn offered_names(model: &ScriptedModel) -> Vec<String> {
    offered(model).iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

/// The message that a client would keep for the run's first call.
fn call_message(events: &Events, arguments: &Value) -> Value {
    let start = events.of("TOOL_CALL_START")[0];
    let function = json!({ "name": start["toolCallName"], "arguments": arguments.to_string() });
    let call = json!({ "id": start["toolCallId"], "type": "function", "function": function });
    json!({ "id": start.get("parentMessageId").unwrap_or(&start["toolCallId"]), "role": "assistant", "toolCalls": [call] })
}

/// An A2UI front end in one session.
struct Screen {
    url: String,
    session: String,
}

impl Screen {
    fn new(url: String) -> Screen {
        Screen { url, session: crate::support::new_thread() }
    }

    async fn ask(&self, message: &str) -> Vec<Value> {
        let request = client().get(&self.url).query(&[("message", message), ("session", &self.session)]);
        Stream::new(request.send().await.unwrap()).await.all().await
    }

    /// Clicks the first button whose event has this name. `typed` replaces parts of its context.
    async fn click(&self, shown: &[Value], name: &str, typed: Value) -> reqwest::Response {
        let updates = shown.iter().filter_map(|message| message.get("updateComponents"));
        let mut all =
            updates.flat_map(|update| update["components"].as_array().unwrap().iter().map(move |it| (update, it)));
        let found = all.find(|(_, component)| component["action"]["event"]["name"] == name);
        let (update, button) = found.unwrap_or_else(|| panic!("no button `{name}` in {}", json!(shown)));
        let mut context = button["action"]["event"]["context"].clone();
        json_patch::merge(&mut context, &typed);
        let action = json!({ "name": name, "surfaceId": update["surfaceId"], "sourceComponentId": button["id"], "context": context });
        let request =
            client().post(&self.url).query(&[("session", &self.session)]).header("accept", "text/event-stream");
        request.json(&json!({ "version": "v0.9", "action": action })).send().await.unwrap()
    }

    async fn press(&self, shown: &[Value], name: &str) -> Vec<Value> {
        Stream::new(self.click(shown, name, json!({})).await).await.all().await
    }
}
