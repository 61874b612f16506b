use std::time::Duration;

use helix::{Chunk, Error, Exchange, Output, Value, http, json, model, routes, session};

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    match &*exchange.text() {
        "read" | "refuse" => {
            let mut reply = model::stream(&model::Request::conversation());
            while let Some(Chunk::Text(token)) = reply.next().await? {
                out.text(token.to_uppercase()).await?;
            }
            Ok(())
        }
        "relay" => {
            let (reply, turn) = model::chat(&model::Request::conversation());
            out.text("<").await?;
            out.relay(reply).await?;
            out.text(format!(">{}", turn.await?.text.chars().count())).await
        }
        "route" => out.relay(routes::call(&routes::Request::new("wasm://echo", "there and back"))).await,
        "long" => out.text(format!("a{}", "😀".repeat(300_000))).await,
        "many" => {
            for _ in 0..5000 {
                out.text("x ").await?;
            }
            Ok(())
        }
        "sleep" => {
            out.text("before ").await?;
            helix::sleep(Duration::from_millis(5)).await;
            out.text("after").await
        }
        "state" => {
            out.state(&json!({ "count": 1 })).await?;
            out.custom("seen", &[true]).await
        }
        "deliberate" => Err(Error::with_code("bad_request", "No such order.")),
        "accident" => Err(std::io::Error::other("hunter2"))?,
        "session" => out.text(session::update(|visits: &mut u32| *visits += 1).await?.to_string()).await,
        origin => {
            let url = format!("{}/mirror", exchange.config::<Value>()?[origin].as_str().unwrap());
            let response = http::Request::post(url).query("q", "a&b").body("é".repeat(100_000)).send().await?;
            out.text(response.text().await?).await
        }
    }
}
