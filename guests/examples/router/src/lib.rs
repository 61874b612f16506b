//! Has a model pick the agent that should answer, and hands it the conversation. Needs `allow.models`, and each
//! target in `allow.routes`.

use helix::{Error, Exchange, Output, model, routes};
use serde::Deserialize;

#[derive(Deserialize)]
struct Config {
    /// The first also gets what fits none.
    agents: Vec<Agent>,
}

#[derive(Deserialize)]
struct Agent {
    /// Such as `agent://billing`.
    target: String,
    /// What it is for, in words for the model.
    handles: String,
}

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let Config { agents } = exchange.config()?;
    let fallback = agents.first().ok_or_else(|| Error::private("`config.agents` is empty"))?;

    let menu: String = agents.iter().zip(1..).map(|(agent, number)| format!("\n{number}. {}", agent.handles)).collect();
    let instructions = format!("Which desk should take the user's last message? Answer with its number alone.{menu}");
    let choice = model::complete(&model::Request::conversation().system(instructions)).await?.text;

    let number = choice.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    let agent = number.and_then(|number: usize| agents.get(number.checked_sub(1)?)).unwrap_or(fallback);
    out.relay(routes::call(&routes::Request::forward(&agent.target))).await
}

#[cfg(test)]
mod tests {
    use helix::json;
    use helix::testing::Host;

    use super::*;

    #[test]
    fn the_chosen_agent_answers_and_the_first_is_the_fallback() {
        let config = json!({ "agents": [
            { "target": "agent://support", "handles": "Faults" },
            { "target": "agent://billing", "handles": "Invoices" },
        ] });
        for (choice, answer) in [("1", "support"), ("Desk 2.", "billing"), ("0", "support"), ("No idea", "support")] {
            let host = Host::new().route("agent://support", |_| "support").route("agent://billing", |_| "billing");
            let outcome = host.model(move |_| choice).run(run, Exchange::from("Help").with_config(config.clone()));
            assert_eq!(outcome.text(), answer);
            assert!(outcome.model_requests[0].system.as_ref().unwrap().ends_with("1. Faults\n2. Invoices"));
            assert!(outcome.route_requests[0].with_transcript);
        }
    }
}
