//! An A2UI client for tests.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::process::Command;

use helix_a2ui::Surface;
use helix_wasm_host::surface::surface_of;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::support::{Setup, Stream, TestHost, client, project_root, succeeds};

pub fn v0_9(kind: &str, content: Value) -> Value {
    json!({"version": "v0.9", kind: content})
}

/// Puts out the chunks listed in the message, or in a click's `steps`. Behind A2UI on the second port.
pub async fn scripted() -> TestHost {
    let yaml = r#"
pipelines: [{ id: misbehave, source: '${GUESTS}/misbehave.wasm' }]
workflows:
  - { id: chat, trigger: { uri: 'agui://127.0.0.1:${PORT}/' } }
  - { id: surface, trigger: { uri: 'a2ui://127.0.0.1:${PORT2}/' }, steps: [target: 'direct://play'] }
  - id: play
    trigger: { uri: 'direct://play' }
    steps:
      - transform: { starlang: "'chunks ' + (action == null ? payload : action.context.steps)" }
      - target: wasm://misbehave
"#;
    Setup::new(yaml).start().await
}

pub fn failure(message: &str) -> Value {
    json!({"error": {"code": "pipeline_error", "message": message}})
}

pub fn get(url: &str, query: &[(&str, &str)]) -> RequestBuilder {
    client().get(url).query(query)
}

pub async fn open(request: RequestBuilder) -> Stream {
    Stream::new(request.send().await.unwrap()).await
}

pub async fn ask(url: &str, query: &[(&str, &str)]) -> Vec<Value> {
    open(get(url, query)).await.all().await
}

pub async fn play(host: &TestHost, version: &str, steps: &Value) -> Vec<Value> {
    ask(&host.url2("/"), &[("message", &steps.to_string()), ("version", version)]).await
}

/// As `play`, by a POST, which has room for more.
pub fn play_on_click(host: &TestHost, version: &str, steps: &Value) -> RequestBuilder {
    let action = json!({"name": "play", "surfaceId": "main", "context": {"steps": steps.to_string()}});
    client().post(host.url2("/")).query(&[("version", version)]).json(&action)
}

/// Streams the pieces as text.
pub async fn say<'a>(host: &TestHost, version: &str, pieces: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
    let steps = pieces.into_iter().map(|text| json!({"text": text})).collect();
    open(play_on_click(host, version, &steps).header("accept", "text/event-stream")).await.all().await
}

pub fn click(url: &str, name: &str, component: &str, context: Value) -> RequestBuilder {
    let action = json!({"name": name, "surfaceId": "main", "sourceComponentId": component, "context": context});
    client().post(url).json(&v0_9("action", action))
}

/// The status and the JSON body.
pub async fn reply(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// The surfaces that v0.9 messages leave, under a renderer's rules for creating and updating them.
pub fn surfaces(messages: &[Value]) -> BTreeMap<String, Surface> {
    let mut surfaces = BTreeMap::new();
    for (kind, id, content) in messages.iter().map(|message| surface_of(message).unwrap()) {
        match kind {
            "deleteSurface" => _ = surfaces.remove(id),
            "createSurface" => assert!(surfaces.insert(id.to_owned(), Surface::default()).is_none(), "created twice"),
            "updateComponents" => {
                surfaces.get_mut(id).unwrap().components.extend(content["components"].as_array().unwrap().clone());
            }
            _ => surfaces.get_mut(id).unwrap().set(content["path"].as_str().unwrap(), content["value"].clone()),
        }
    }
    surfaces
}

/// The texts of the surface `main`, from top to bottom.
pub fn shown(messages: &[Value]) -> Vec<String> {
    texts(&surfaces(messages)["main"], "root")
}

pub fn texts(surface: &Surface, id: &str) -> Vec<String> {
    let component = surface.components.iter().rfind(|component| component["id"] == id).unwrap();
    let at = |path: &str| surface.data.pointer(path).and_then(Value::as_str).unwrap_or_default();
    let text = &component["text"];
    if let Some(template) = text["args"]["value"].as_str() {
        return vec![template.split("${").skip(1).map(|slot| at(slot.trim_end_matches('}'))).collect()];
    }
    let own = text.as_str().or(text["path"].as_str().map(at)).map(str::to_owned);
    let children = component["children"].as_array().into_iter().flatten().chain([&component["child"]]);
    own.into_iter().chain(children.filter_map(Value::as_str).flat_map(|child| texts(surface, child))).collect()
}

/// Runs a script of tests/a2ui that reads JSON and prints JSON.
pub fn node(script: &str, input: &Value) -> Value {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.to_string().as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    let output = Command::new("node").arg(project_root().join("tests/a2ui").join(script)).stdin(stdin).output();
    serde_json::from_str(&succeeds(output.expect("node is not installed"))).unwrap()
}
