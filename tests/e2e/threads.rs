//! What a thread remembers, and how a request is merged into it.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

/// Answers `re: ` and the last message.
async fn replying_model() -> ScriptedModel {
    let last = |request: &Value| request["messages"].as_array().unwrap().last().unwrap()["content"].clone();
    ScriptedModel::start(move |request| Script::says(["re: ", last(request).as_str().unwrap()])).await
}

/// A thread of the turns `one` and `two`, and the messages that its client then holds.
async fn two_turns(host: &TestHost) -> (String, Vec<Value>) {
    let (thread, mut messages) = (new_thread(), Vec::new());
    for (id, text) in [("u1", "one"), ("u2", "two")] {
        messages.push(user(id, text));
        messages.push(host.run(&run_input(&thread, &messages)).await.as_message());
    }
    (thread, messages)
}

/// Sends these messages, and gives what the model saw of the thread on the next turn.
async fn remembered_after(host: &TestHost, model: &ScriptedModel, thread: &str, messages: &[Value]) -> String {
    host.run(&run_input(thread, messages)).await.text();
    let during = model.last_messages();
    host.run(&run_input(thread, &[user(&new_thread(), "next")])).await.text();
    let after = model.last_messages();
    assert_eq!(during, after[..after.len() - 2], "what was stored is not what was answered");
    during.iter().map(|line| line.split_once(": ").unwrap().1).collect::<Vec<_>>().join(" | ")
}

#[tokio::test]
async fn a_request_is_merged_into_its_thread() {
    let model = replying_model().await;
    let host = Setup::agent(&model, "").start().await;
    let all = "one | re: one | two | re: two | three";
    let without_id = |message: &Value| json!({ "role": message["role"], "content": message["content"] });
    let with_own_id =
        |message: &Value| json!({ "id": new_thread(), "role": "assistant", "content": message["content"] });
    type Request<'a> = &'a dyn Fn(&[Value]) -> Vec<Value>;
    let three = || user("u3", "three");
    let cases: [(&str, Request<'_>, &str); 10] = [
        ("whole", &|held| [held, &[three()]].concat(), all),
        ("tail", &|_| vec![three()], all),
        ("stale tab", &|held| [&held[..2], &[three()]].concat(), all),
        ("no ids", &|held| held.iter().chain([&three()]).map(without_id).collect(), all),
        (
            "own ids",
            &|held| vec![held[0].clone(), with_own_id(&held[1]), held[2].clone(), with_own_id(&held[3]), three()],
            all,
        ),
        ("same words again", &|_| vec![user("u3", "one")], "one | re: one | two | re: two | one"),
        ("two at once", &|_| vec![user("u3", "one"), user("u4", "more")], "one | re: one | two | re: two | one | more"),
        ("regenerate", &|held| held[..3].to_vec(), "one | re: one | two"),
        ("regenerate from the tail", &|held| vec![held[0].clone()], "one"),
        ("edit", &|held| [&held[..2], &[user("u2", "2")]].concat(), "one | re: one | 2"),
    ];
    for (name, request, expected) in cases {
        let (thread, held) = two_turns(&host).await;
        assert_eq!(remembered_after(&host, &model, &thread, &request(&held)).await, expected, "{name}");
    }
}

#[tokio::test]
async fn a_short_id_brings_back_nothing_that_another_client_sent() {
    let model = replying_model().await;
    for sessions in ["", "sessions: {}"] {
        let host = Setup::agent(&model, "").and(sessions).start().await;
        host.run(&run_input("1", &[user("u1", "mine")])).await.text();
        host.run(&run_input("1", &[user("u2", "yours")])).await.text();
        assert_eq!(model.last_messages(), ["user: yours"]);
    }
}

#[tokio::test]
async fn the_part_of_an_answer_that_a_client_saw_before_it_left_is_kept() {
    let model = ScriptedModel::playing([Script::new().token("par").hang(), Script::says(["ok"])]).await;
    let host = Setup::agent(&model, "").start().await;
    let thread = new_thread();
    host.open(&run_input(&thread, &[user("u1", "one")])).await.until("TEXT_MESSAGE_CONTENT").await;
    eventually("the run to end", async || model.open_replies() == 0).await;
    host.run(&run_input(&thread, &[user("u2", "two")])).await.text();
    assert_eq!(model.last_messages(), ["user: one", "assistant: par", "user: two"]);
}

#[tokio::test]
async fn overlapping_runs_of_one_thread_are_all_kept() {
    let model = replying_model().await;
    let host = Setup::agent(&model, "").start().await;
    let thread = new_thread();
    let inputs: Vec<_> = (0..10).map(|n| run_input(&thread, &[user(&format!("u{n}"), format!("m{n}"))])).collect();
    join_all(inputs.iter().map(|input| host.run(input))).await.iter().for_each(|run| _ = run.text());
    host.run(&run_input(&thread, &[user("last", "last")])).await.text();
    assert_eq!(model.last_messages().len(), 21);
}

/// Sends twenty calls at once on one thread, then gives the session state.
async fn state_after_overlapping_calls(step: &str, thread: &str, sessions: &str) -> (Value, TestHost) {
    let setup = Setup::new(&format!(
        "
pipelines:
  - {{ id: show, source: &mirror '${{GUESTS}}/mirror.wasm' }}
  - {{ id: count, source: *mirror, config: {{ does: count }} }}
  - {{ id: note-key, source: *mirror, config: {{ does: note-key }} }}
workflows:
  - id: chat
    trigger: {{ uri: 'agui://127.0.0.1:${{PORT}}/' }}
    steps: [choice: [{{ when: payload == 'show', steps: [target: 'wasm://show'] }}, otherwise: [{step}]]]
{sessions}"
    ));
    let host = setup.start().await;
    let inputs: Vec<_> = (0..20).map(|n| run_input(thread, &[user(&format!("u{n}"), format!("k{n}"))])).collect();
    join_all(inputs.iter().map(|input| host.run(input))).await.iter().for_each(|run| _ = run.text());
    let shown = host.run(&run_input(thread, &[user("last", "show")])).await.json();
    (shown["properties"]["helix.session.state"].clone(), host)
}

#[tokio::test]
async fn overlapping_calls_lose_no_change_to_session_state() {
    let add_one = r#"set-property: { name: helix.session.state, expression:
        'property("helix.session.state") == null ? 1 : property("helix.session.state") + 1' }"#;
    for step in ["target: 'wasm://count'", add_one] {
        assert_eq!(state_after_overlapping_calls(step, &new_thread(), "").await.0, 20);
    }
    let (keys, _) = state_after_overlapping_calls("target: 'wasm://note-key'", &new_thread(), "").await;
    assert_eq!(keys.as_object().unwrap().len(), 20);
}

#[tokio::test]
async fn state_is_kept_under_a_short_id_only_once_the_yaml_asks_for_sessions() {
    let (state, host) = state_after_overlapping_calls("target: 'wasm://count'", "1", "").await;
    assert_eq!(state, Value::Null);
    assert!(host.log().contains("add `sessions: {}`"));
    assert_eq!(state_after_overlapping_calls("target: 'wasm://count'", "1", "sessions: {}").await.0, 20);
}

#[tokio::test]
async fn a_retry_by_a_client_with_no_ids_does_not_multiply_the_thread() {
    let refusal = Script::status(400, &json!({ "error": { "message": "no" } }));
    let model = ScriptedModel::playing([refusal, Script::says(["a"]), Script::says(["b"])]).await;
    let host = Setup::agent(&model, "").start().await;
    let (thread, [one, answer, two]) = (
        new_thread(),
        [("user", "one"), ("assistant", "a"), ("user", "two")]
            .map(|(role, text)| json!({ "role": role, "content": text })),
    );
    let first = run_input(&thread, std::slice::from_ref(&one));
    host.run(&first).await.error();
    host.run(&first).await.text();
    host.run(&run_input(&thread, &[one, answer, two])).await.text();
    assert_eq!(model.last_messages().iter().filter(|line| *line == "assistant: a").count(), 1);
}
