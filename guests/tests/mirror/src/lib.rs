//! Shows the exchange that it got, or does what its config says.

use std::collections::BTreeMap;

use helix::{Body, Exchange, Interrupt, Message, Output, Value, json, routes, session, transcript};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    does: Task,
    target: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Task {
    #[default]
    Show,
    /// Sets a header, a property and shared state, and gives no body.
    Annotate,
    /// Adds one to the session state.
    Count,
    /// Adds its body as a key of the session state, through the property.
    NoteKey,
    /// Relays `target`, with the conversation and with its body in upper case.
    Shout,
    /// Reads `target`, with only the body.
    Quote,
    /// Asks a question, unless the run brings the answer.
    Ask,
}

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let Config { does, target } = exchange.config()?;
    match does {
        Task::Show => out.json(&show(&exchange)?).await,
        Task::Annotate => {
            out.set_header("Mood", "calm").await?;
            out.set_property("score", &7).await?;
            out.state_patch(&json!([{ "op": "add", "path": "/km~1h", "value": 30 }])).await
        }
        Task::Count => out.json(&session::update(|count: &mut u32| *count += 1).await?).await,
        Task::NoteKey => {
            let mut state: BTreeMap<String, bool> = exchange.property("helix.session.state")?.unwrap_or_default();
            state.insert(exchange.text().into(), true);
            out.set_property("helix.session.state", &state).await
        }
        Task::Shout => {
            let request = routes::Request::new(target, exchange.text().to_uppercase());
            out.relay(routes::call(&routes::Request { with_transcript: true, ..request })).await
        }
        Task::Quote => {
            let reply = routes::call(&routes::Request::new(target, &*exchange.text())).text().await?;
            out.text(format!("<{reply}>")).await
        }
        Task::Ask => match exchange.property::<Value>("helix.resume")? {
            Some(answers) => out.json(&answers[0]["payload"]).await,
            None => {
                let (id, reason) = ("colour".into(), "input_required".into());
                let (message, tool_call_id, response_schema, expires_at) = (None, None, None, None);
                out.interrupt(Interrupt { id, reason, message, tool_call_id, response_schema, expires_at }).await
            }
        },
    }
}

fn show(exchange: &Exchange) -> helix::Result<Value> {
    let property = |(name, _): &(String, String)| Ok((name.clone(), exchange.property::<Value>(name)?));
    let line = |message| match message {
        Message::System(text) => format!("system: {text}"),
        Message::User(parts) => format!("user: {}", Body::Parts(parts).text()),
        Message::Assistant(message) => format!("assistant: {}", message.text),
        Message::Tool(result) => format!("tool: {}", result.content),
    };
    Ok(json!({
        "body": exchange.text(),
        "headers": exchange.headers.iter().cloned().collect::<BTreeMap<_, _>>(),
        "properties": exchange.properties.iter().map(property).collect::<helix::Result<BTreeMap<_, _>>>()?,
        "subject": exchange.caller.as_ref().map(|caller| &caller.subject),
        "transcript": transcript::messages().into_iter().map(line).collect::<Vec<_>>(),
    }))
}
