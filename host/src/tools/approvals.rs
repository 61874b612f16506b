//! Calls that wait for the user's word. The stored record is the only authority: nothing in a
//! transcript, and nothing that a guest says, can make one run.

use std::time::{Duration, SystemTime};

use helix_exchange::pipe::weigh_json;
use helix_exchange::{Answer, Code, Exchange, Failure, Interrupt, ToolCall, new_id};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const RECORD: &str = "helix.approvals";
/// Room for hundreds of ordinary calls. Older ones make way, and can then no longer be approved.
const MAX_STORED_BYTES: usize = 256 * 1024;
/// More than anyone reads before approving.
const MAX_CALL_BYTES: usize = 64 * 1024;

#[derive(Serialize, Deserialize)]
struct Record {
    interrupt_id: String,
    owner: String,
    call: ToolCall,
    expires: SystemTime,
    is_answered: bool,
}

pub enum Verdict {
    /// With the call as the user was shown it.
    Approved(ToolCall),
    /// With the reason, for the model.
    Refused(&'static str),
}

/// One agent's or pipeline's approvals in the exchange's thread.
pub struct Approvals<'a> {
    pub owner: &'a str,
    pub exchange: &'a Exchange,
}

impl Approvals<'_> {
    /// Why this call cannot wait for an approval, in words for the model.
    pub fn obstacle(&self, call: &ToolCall) -> Option<&'static str> {
        if !self.exchange.in_conversation {
            return Some("This tool needs the user's approval, which cannot be asked for from inside another tool.");
        }
        (weigh_json(call) > MAX_CALL_BYTES).then_some("The arguments are too long to show for approval.")
    }

    pub async fn ask(&self, call: &ToolCall, life: Duration) -> Result<Interrupt, Failure> {
        if !self.exchange.session.lasts() {
            let message = format!(
                "The tool `{}` needs approval, but this call has no stored thread to wait in. That takes a client \
                 that sends a thread or session id, such as the playground, and a `sessions.store` other than `none`.",
                call.name
            );
            return Err(Failure::new(Code::Unavailable, message));
        }
        let (id, expires) = (new_id(), SystemTime::now() + life);
        self.update(|records| {
            let (interrupt_id, owner) = (id.clone(), self.owner.to_owned());
            records.push(Record { interrupt_id, owner, call: call.clone(), expires, is_answered: false });
            let mut bytes = 0;
            let newest = records.iter().rev().take_while(|record| {
                bytes += weigh_json(record);
                bytes <= MAX_STORED_BYTES
            });
            let kept = newest.count();
            records.drain(..records.len() - kept);
        })
        .await?;
        Ok(Interrupt {
            id,
            reason: "tool_call".into(),
            message: Some(format!("Allow {} with {}?", call.name, call.arguments)),
            tool_call_id: Some(call.id.clone()),
            response_schema: Some(json!({
                "type": "object",
                "properties": { "approved": { "type": "boolean" } },
                "required": ["approved"],
            })),
            expires_at: Some(humantime::format_rfc3339_seconds(expires).to_string()),
        })
    }

    /// The stored calls that this run brings an answer for.
    pub async fn answered(&self) -> Result<Vec<ToolCall>, Failure> {
        if !self.has_answers() {
            return Ok(Vec::new());
        }
        let answered = |record: &&Record| self.answer_to(record).is_some();
        self.update(|records| records.iter().filter(answered).map(|record| record.call.clone()).collect()).await
    }

    /// Uses up the answer to a call, if this run brings one. Of any number of runs, one is told
    /// `Approved`.
    pub async fn settle(&self, call_id: &str) -> Result<Option<Verdict>, Failure> {
        if !self.has_answers() {
            return Ok(None);
        }
        self.update(|records| {
            let mut candidates = records.iter_mut().rev().filter(|record| record.call.id == call_id);
            let (answer, record) = candidates.find_map(|record| Some((self.answer_to(record)?, record)))?;
            let verdict = if record.is_answered {
                Verdict::Refused("This approval had already been answered, so nothing was run this time.")
            } else if !approves(answer) {
                Verdict::Refused("The user did not approve this call, so it was not run.")
            } else if record.expires < SystemTime::now() {
                Verdict::Refused("The approval had expired, so the call was not run.")
            } else {
                Verdict::Approved(record.call.clone())
            };
            record.is_answered = true;
            Some(verdict)
        })
        .await
    }

    fn has_answers(&self) -> bool {
        self.exchange.in_conversation && !self.exchange.scope.answers.is_empty()
    }

    fn answer_to(&self, record: &Record) -> Option<&Answer> {
        let answers = &self.exchange.scope.answers;
        answers.iter().find(|answer| answer.interrupt_id == record.interrupt_id && record.owner == self.owner)
    }

    async fn update<T>(&self, mut change: impl FnMut(&mut Vec<Record>) -> T + Send) -> Result<T, Failure> {
        let unreadable = |_| Failure::new(Code::StoreError, "The stored approvals cannot be read.");
        let update = self.exchange.session.update(RECORD, |stored| {
            let mut records = Option::<Vec<Record>>::deserialize(&*stored).map_err(unreadable)?.unwrap_or_default();
            let result = change(&mut records);
            if !records.is_empty() {
                *stored = json!(records);
            }
            Ok(result)
        });
        update.await
    }
}

/// A payload that could mean no, such as `"reject"` or `{"ok": false}`, counts as no.
fn approves(answer: &Answer) -> bool {
    answer.status == "resolved"
        && match &answer.payload {
            Value::Null | Value::Bool(true) => true,
            Value::Object(fields) => fields.is_empty() || fields.get("approved") == Some(&Value::Bool(true)),
            _ => false,
        }
}
