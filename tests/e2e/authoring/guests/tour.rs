use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use helix::{Chunk, Error, Exchange, Message, Output, Part, Value, json};
use helix::{files, http, model, routes, session, tools, transcript};

#[helix::pipeline]
async fn run(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let url = |origin: &str| helix::Result::<_>::Ok(exchange.config::<Value>()?[origin].as_str().unwrap().to_owned());
    match &*exchange.text() {
        _ if exchange.property_json("helix.resume").is_some() => {
            out.relay(tools::call(&tools::answered().await?[0])).await
        }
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
        "tools" => {
            let request = model::Request { tools: tools::available().await?, ..model::Request::conversation() };
            let (reply, turn) = model::chat(&request);
            out.relay(reply).await?;
            out.relay(tools::call(&turn.await?.tool_calls[0])).await
        }
        "transcript" => {
            out.relay(model::stream(&model::Request { messages: transcript::messages(), ..Default::default() })).await
        }
        "files" => {
            let given = exchange.media().next().unwrap();
            let copy = files::create(&given.media_type, &files::read(given), given.name.as_deref());
            let messages = vec![Message::User(vec![Part::Media(copy.clone())])];
            model::complete(&model::Request { messages, ..Default::default() }).await?;
            let part = String::from_utf8(files::read_range(&copy, 1, 3))?;
            out.text(format!("{} {} {part}", copy.name.unwrap(), copy.size)).await
        }
        "impatient" => {
            let (mut reply, mut read) = (model::stream(&model::Request::conversation()), 0);
            loop {
                match or_give_up(reply.next()).await.transpose()? {
                    Some(Some(chunk)) => read += out.send(chunk).await.map(|()| 1)?,
                    Some(None) => return Ok(()),
                    None if read > 150 => return out.relay(reply).await,
                    None => {}
                }
            }
        }
        "download" => {
            let mut response = http::Request::get(url("granted")? + "/slow").send().await?;
            loop {
                match or_give_up(response.chunk()).await.transpose()? {
                    Some(Some(bytes)) => out.text(String::from_utf8(bytes)?).await?,
                    Some(None) => return Ok(()),
                    None => {}
                }
            }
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
        "deliberate" => Err(Error::new("No such order.").with_code("bad_request")),
        "accident" => Err(std::io::Error::other("hunter2"))?,
        "session" => out.text(session::update(|visits: &mut u32| *visits += 1).await?.to_string()).await,
        origin => {
            let request = http::Request::post(url(origin)? + "/mirror").query("q", "a&b").body("é".repeat(100_000));
            out.text(request.send().await?.text().await?).await
        }
    }
}

/// Drops `wait` after a millisecond.
async fn or_give_up<T>(wait: impl Future<Output = T>) -> Option<T> {
    let (mut wait, mut timer) = (pin!(wait), pin!(helix::sleep(Duration::from_millis(1))));
    std::future::poll_fn(|context| match timer.as_mut().poll(context) {
        Poll::Ready(()) => Poll::Ready(None),
        Poll::Pending => wait.as_mut().poll(context).map(Some),
    })
    .await
}
