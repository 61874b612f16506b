//! The SDK as an author uses it, on the fake host.

use std::time::Duration;

use futures::future::{Either, join_all, select};
use helix::log::Level;
use helix::model::{self, Request};
use helix::testing::{Host, Script};
use helix::{Chunk, Error, Exchange, Part, files, http, json, routes, session, tools};

const MIB: usize = 1024 * 1024;

#[test]
fn long_text_is_split_between_characters() {
    let text = "€".repeat(MIB);
    let outcome = Host::new().run(async |exchange, out| out.text(exchange.text()).await, text.as_str());
    let sizes: Vec<_> = outcome.chunks.iter().filter_map(Chunk::answer).map(str::len).collect();
    assert_eq!(sizes, [MIB - 1, MIB - 1, MIB - 1, 3]);
    assert_eq!(outcome.text(), text);
}

#[test]
fn json_that_cannot_be_split_is_refused() {
    let outcome = Host::new().run(async |_, out| out.json(&"x".repeat(MIB)).await, "");
    assert_eq!(outcome.error.unwrap().code(), "output_limit");
}

#[test]
fn a_deliberate_error_reaches_the_client_after_earlier_output() {
    let error = Error::new("No such order.").with_code("bad_request");
    let outcome = Host::new().run(async |_, out| out.text("Looking").await.and(Err(error.clone())), "");
    assert_eq!((outcome.chunks, outcome.error), (vec![Chunk::Text("Looking".into())], Some(error)));
}

#[test]
fn a_librarys_error_is_logged_and_not_shown() {
    let outcome = Host::new().run(async |_, _| Err(std::io::Error::other("password=hunter2"))?, "");
    assert_eq!(outcome.error, Some(Error::new("The pipeline failed.")));
    assert_eq!(outcome.logs, [(Level::Error, "password=hunter2".to_owned())]);
}

#[test]
fn bad_arguments_are_explained_and_bad_config_is_not() {
    let exchange = Exchange::from(json!("seven")).with_config(json!("secret"));
    let error = exchange.json::<u32>().unwrap_err();
    assert!(error.code() == "bad_request" && error.message().contains("expected u32"), "{error:?}");
    assert_eq!(exchange.config::<u32>().unwrap_err().message(), "The pipeline failed.");
}

#[test]
fn a_reply_that_was_partly_read_is_relayed_from_there_and_its_failure_fails_the_run() {
    let cut = Error::new("Cut.").with_code("model_error");
    let script = Script::tokens(["a", "b", "c"]).then_fail(cut.clone());
    let pipeline = async |_, out: &helix::Output| {
        let mut reply = model::stream(&Request::conversation());
        reply.next().await?;
        out.relay(reply).await?;
        out.text("never").await
    };
    let outcome = Host::new().model(move |_| script.clone()).run(pipeline, "");
    assert_eq!(outcome.chunks, [Chunk::Text("b".into()), Chunk::Text("c".into())]);
    assert_eq!(outcome.error, Some(cut));
}

#[test]
fn a_models_tool_call_can_be_run() {
    let mut host = Host::new()
        .model(|request| Script::default().then_call("1", &request.tools[0].name, json!({ "id": 7 })))
        .tool("lookup", |call| Script::tool_result(call, Ok(format!("got {}", call.arguments))));
    let pipeline = async |_, out: &helix::Output| {
        let turn = model::complete(&Request { tools: tools::available().await?, ..Request::conversation() }).await?;
        out.relay(tools::call(&turn.tool_calls[0])).await
    };
    let outcome = host.run(pipeline, "");
    assert!(matches!(&outcome.chunks[..], [Chunk::ToolResult(result)] if result.content == r#"got {"id":7}"#));
}

#[test]
fn what_a_test_does_not_supply_is_denied() {
    let outcomes = [
        Host::new().run(async |_, out| out.relay(model::stream(&Request::conversation())).await, ""),
        Host::new().run(async |_, out| out.relay(routes::call(&routes::Request::forward("agent://a"))).await, ""),
        Host::new().run(async |_, _| http::Request::get("https://example.com").send().await.map(drop), ""),
    ];
    assert_eq!(outcomes.map(|outcome| outcome.error.unwrap().code().to_owned()), ["denied"; 3]);
}

#[test]
fn racing_updates_of_the_session_all_count() {
    let mut host = Host::new();
    let pipeline = async |_, out: &helix::Output| {
        join_all((0..5).map(|_| session::update(|count: &mut u32| *count += 1))).await;
        out.json(&session::get::<u32>().await?).await
    };
    assert_eq!([host.run(pipeline, "").json(), host.run(pipeline, "").json()], [5, 10]);
}

#[test]
fn the_shorter_sleep_ends_first() {
    let pipeline = async |_, out: &helix::Output| {
        let [day, hour] = [24, 1].map(|hours| Box::pin(helix::sleep(Duration::from_hours(hours))));
        out.json(&matches!(select(day, hour).await, Either::Right(_))).await
    };
    assert_eq!(Host::new().run(pipeline, "").json(), true);
}

#[test]
fn text_parts_are_joined_and_files_can_be_read() {
    let mut host = Host::new();
    let image = host.file("image/png", b"PNG", None);
    let pipeline = async |exchange: Exchange, out: &helix::Output| {
        out.json(&(exchange.text(), exchange.media().map(files::read).collect::<Vec<_>>())).await
    };
    let outcome = host.run(pipeline, vec![Part::Text("a".into()), Part::Media(image), Part::Text("b".into())]);
    assert_eq!(outcome.json(), json!(["a\n\nb", [b"PNG"]]));
}

#[test]
fn query_values_stay_values() {
    let request = http::Request::get("https://example.com/find").query("q", "a&b=c #é").query("n", "1");
    assert_eq!(request.url, "https://example.com/find?q=a%26b%3Dc+%23%C3%A9&n=1");
}
