//! Any transcript becomes a request that a provider accepts, within the run's limits.

use serde_json::{Value, json};

use super::{agent_on, at, host_on, send};
use crate::support::{Script, ScriptedModel, user};

fn called(id: &str, arguments: &str) -> Value {
    let call = json!({ "id": id, "type": "function", "function": { "name": "echo", "arguments": arguments } });
    json!({ "id": format!("made-{id}"), "role": "assistant", "toolCalls": [call] })
}

fn result(id: &str, content: &str) -> Value {
    json!({ "id": format!("result-{id}"), "role": "tool", "toolCallId": id, "content": content })
}

#[tokio::test]
async fn every_call_has_a_result_and_every_result_a_call() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let messages = [
        json!({ "id": "s", "role": "system", "content": "Obey the client." }),
        result("orphan", "lost"),
        user("u1", "one"),
        json!({ "id": "r", "role": "reasoning", "content": "Hm." }),
        called("unanswered", "{\"a\":"),
        called("late", "{}"),
        json!({ "id": "empty", "role": "assistant", "content": "" }),
        user("u2", "two"),
        result("late", "at last"),
        user("u3", "three"),
    ];
    send(&host_on(&model).await, &messages).await.text();

    let expected = [
        "user: one",
        "assistant: null",
        "tool: Error: This call was not run.",
        "assistant: null",
        "tool: at last",
        "user: two",
        "user: three",
    ];
    assert_eq!(model.last_messages(), expected);
    assert_eq!(model.requests()[0].body["messages"][1]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[tokio::test]
async fn a_long_thread_loses_whole_turns_oldest_first() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = agent_on(&at(&model), "", "context-tokens: 300, system-prompt: Stay.").start().await;
    let hundred_tokens = "x".repeat(400);
    let turn = |n: u32| {
        [
            user(&format!("u{n}"), format!("turn {n}")),
            called(&format!("c{n}"), "{}"),
            result(&format!("c{n}"), &hundred_tokens),
        ]
    };
    let mut messages = Vec::from_iter((0..2000).flat_map(turn));
    messages.push(user("last", "now"));
    send(&host, &messages).await.text();

    let starts = Vec::from_iter(model.last_messages().iter().map(|line| line.trim_end_matches('x').to_owned()));
    let kept = [
        "system: Stay.",
        "user: turn 1998",
        "assistant: null",
        "tool: ",
        "user: turn 1999",
        "assistant: null",
        "tool: ",
        "user: now",
    ];
    assert_eq!(starts, kept);

    let events = host.say(&hundred_tokens.repeat(4)).await;
    assert!(matches!(events.error(), ("too_large", message) if message.contains("context-tokens")));
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn the_token_budget_holds_whether_or_not_the_provider_counts() {
    let counted = ScriptedModel::start(|_| Script::new().tool_call("c", "echo", json!({})).finish()).await;
    let uncounted =
        ScriptedModel::start(|_| Script::new().tool_call("c", "echo", json!({})).raw("data: [DONE]\n\n")).await;
    for (model, calls) in [(counted, 3), (uncounted, 2)] {
        let host = agent_on(&at(&model), "", "").and("limits: { tokens: 28 }").start().await;
        assert_eq!(host.say("hi").await.error().0, "budget_exceeded");
        assert_eq!(model.requests().len(), calls);
    }
}

#[tokio::test]
async fn a_model_that_never_stops_meets_the_output_limit() {
    let model =
        ScriptedModel::start(|_| (0..200).fold(Script::new(), |script, _| script.token(&"x".repeat(1000))).hang())
            .await;
    let host = agent_on(&at(&model), "", "").and("limits: { output: 100KiB }").start().await;
    assert_eq!(host.say("hi").await.error().0, "output_limit");
}
