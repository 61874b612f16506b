//! The agent behind `type: react`: asks the model, runs the tools that it calls, and asks again.
//!
//! It uses only the public SDK, so a copy of it is a good start for an agent of your own.

mod calls;
mod instructions;

use helix::model::{self, Request};
use helix::{AssistantMessage, Error, Exchange, Message, Output, tools};
use serde::Deserialize;

use calls::Progress;

/// Room for a few lookups, an action and a drawing, while a model that loops costs little.
const DEFAULT_MAX_STEPS: u32 = 10;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Options {
    system_prompt: Option<String>,
    /// The most model calls in one run.
    max_steps: Option<u32>,
    context_tokens: Option<u32>,
    has_tools: bool,
}

#[helix::pipeline]
async fn agent(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let options: Options = exchange.config()?;
    let mut request = Request {
        system: instructions::for_run(options.system_prompt, &exchange),
        context_tokens: options.context_tokens,
        ..Request::conversation()
    };
    let may_have_tools = options.has_tools
        || exchange.header("HelixAGUITools").is_some_and(|tools| tools != "[]")
        || exchange.header("HelixCanDraw") == Some("true");
    if may_have_tools {
        request.tools = tools::available().await?;
        instructions::apply_tool_choice(&mut request, &exchange);
    }
    if may_have_tools && exchange.property_json("helix.resume").is_some() {
        calls::run_answered(&mut request.messages, out).await?;
    }
    if request.tools.is_empty() && !options.has_tools {
        // The host streams the answer on, and this instance is freed at once.
        return out.relay(model::stream(&request)).await;
    }
    act(request, options.max_steps.unwrap_or(DEFAULT_MAX_STEPS).max(1), out).await
}

async fn act(mut request: Request, max_steps: u32, out: &Output) -> helix::Result<()> {
    for step in 1..=max_steps {
        if step == max_steps && step > 1 {
            instructions::ask_to_conclude(&mut request);
        }
        let (reply, turn) = model::chat(&request);
        out.relay(reply).await?;
        let turn = turn.await?;
        if turn.tool_calls.is_empty() {
            return Ok(());
        }
        if step == max_steps {
            calls::refuse(turn.tool_calls, out).await?;
            break;
        }
        let mut results = Vec::new();
        if calls::run(&turn.tool_calls, &mut results, out).await? == Progress::Waiting {
            return Ok(());
        }
        request.messages.push(Message::Assistant(AssistantMessage { text: turn.text, tool_calls: turn.tool_calls }));
        request.messages.append(&mut results);
    }
    let message = format!("The agent had no answer after {max_steps} steps (`max-steps`).");
    Err(Error::new(message).with_code("budget_exceeded"))
}
