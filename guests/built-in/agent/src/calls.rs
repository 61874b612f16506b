//! Running the calls that a model makes.

use helix::{AssistantMessage, Chunk, Message, Output, ToolCall, ToolResult, tools, transcript};

/// Each call may take a sandbox, and one run should not take them all.
const MAX_PARALLEL_CALLS: usize = 8;

#[derive(PartialEq)]
pub enum Progress {
    Answered,
    /// For an approval or for the front end. Either arrives with the next run.
    Waiting,
}

/// Runs calls side by side. Their output goes to the client in order, and their results to `messages` too.
pub async fn run(calls: &[ToolCall], messages: &mut Vec<Message>, out: &Output) -> helix::Result<Progress> {
    let expected = messages.len() + calls.len();
    for batch in calls.chunks(MAX_PARALLEL_CALLS) {
        let replies: Vec<_> = batch.iter().map(tools::call).collect();
        for mut reply in replies {
            while let Some(chunk) = reply.next().await? {
                if let Chunk::ToolResult(result) = &chunk {
                    messages.push(Message::Tool(result.clone()));
                }
                out.send(chunk).await?;
            }
        }
    }
    Ok(if messages.len() == expected { Progress::Answered } else { Progress::Waiting })
}

/// Settles the calls that the user has just approved or refused.
pub async fn run_answered(messages: &mut Vec<Message>, out: &Output) -> helix::Result<()> {
    let calls = tools::answered().await?;
    if calls.is_empty() {
        return Ok(());
    }
    // A model is shown a result only after its call, which the client may not have sent back.
    let mut unseen = calls.clone();
    for message in transcript::messages() {
        if let Message::Assistant(said) = message {
            unseen.retain(|call| said.tool_calls.iter().all(|seen| seen.id != call.id));
        }
    }
    messages.push(Message::Assistant(AssistantMessage { text: String::new(), tool_calls: unseen }));
    run(&calls, messages, out).await.map(drop)
}

/// Gives each call a result, or a front end would take it for its own to run.
pub async fn refuse(calls: Vec<ToolCall>, out: &Output) -> helix::Result<()> {
    for call in calls {
        let content = "Not run: the agent has no steps left.".to_owned();
        out.tool_result(ToolResult { call_id: call.id, content, is_error: true }).await?;
    }
    Ok(())
}
