//! `agui://`, as a client meets it.

use crate::support::*;

#[tokio::test]
async fn echo_streams_its_prompt_word_by_word() {
    let host = Setup::guest("echo", "").start().await;
    assert_eq!(host.say("one two three\n").await.deltas(), ["one ", "two ", "three\n"]);
}

#[tokio::test]
async fn an_agent_relays_the_models_tokens() {
    let model = ScriptedModel::saying(&["Hel", "lo"]).await;
    let host = Setup::agent(&model, "system-prompt: Be brief.").start().await;
    assert_eq!(host.say("hi").await.deltas(), ["Hel", "lo"]);
    assert_eq!(model.last_messages(), ["system: Be brief.", "user: hi"]);
}
