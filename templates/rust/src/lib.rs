use helix::{Exchange, Output};
use serde::Deserialize;

#[derive(Deserialize)]
struct Config {
    greeting: String,
}

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let Config { greeting } = exchange.config()?;
    out.text(format!("{greeting}! You said: ")).await?;
    // To have a model answer, grant one in helix.yaml, and:
    // out.relay(helix::model::stream(&helix::model::Request::conversation())).await
    out.text(exchange.text()).await
}

#[cfg(test)]
mod tests {
    use helix::testing::Host;

    use super::*;

    #[test]
    fn greets_and_repeats() {
        let exchange = Exchange::from("ping").with_config(helix::json!({ "greeting": "Hi" }));
        assert_eq!(Host::new().run(run, exchange).text(), "Hi! You said: ping");
    }
}
