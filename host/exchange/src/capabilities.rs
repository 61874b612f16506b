//! What a guest may call. The host implements this once per pipeline, from its grants.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Body, Code, Exchange, Failure, Message, PendingTurn, Reply, ToolCall};

/// Each method gets the exchange of the guest that calls. `wit/pipeline.wit` says what they do.
#[async_trait]
pub trait Capabilities: Send + Sync {
    fn chat(&self, exchange: &Exchange, request: ChatRequest) -> (Reply, PendingTurn);

    fn call_route(&self, exchange: &Exchange, request: RouteRequest) -> Reply;

    async fn available_tools(&self, exchange: &Exchange) -> Result<Vec<Tool>, Failure>;

    async fn answered_tool_calls(&self, exchange: &Exchange) -> Result<Vec<ToolCall>, Failure>;

    fn call_tool(&self, exchange: &Exchange, call: ToolCall) -> Reply;
}

#[derive(Clone, Debug, Default)]
pub struct ChatRequest {
    /// `provider/model`, or None for the pipeline's own.
    pub model: Option<String>,
    pub system: Option<String>,
    /// Any roles, in any order that a client sent: the model client makes a valid request of them.
    pub messages: Vec<Arc<Message>>,
    pub tools: Vec<Tool>,
    pub context_tokens: Option<u32>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema for an object.
    #[serde(default)]
    pub parameters: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopReason {
    #[default]
    Finished,
    Length,
    ToolCalls,
    Filtered,
}

/// All that a model said in one reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    pub stop_reason: StopReason,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug)]
pub struct RouteRequest {
    pub target: String,
    /// None passes on the caller's own body.
    pub body: Option<Body>,
    pub headers: Vec<(String, String)>,
    pub with_transcript: bool,
}

/// For a guest that may call nothing.
pub struct NoCapabilities;

fn denied() -> Failure {
    Failure::new(Code::Denied, "This guest may call nothing.")
}

#[async_trait]
impl Capabilities for NoCapabilities {
    fn chat(&self, _: &Exchange, _: ChatRequest) -> (Reply, PendingTurn) {
        Reply::failed_turn(denied())
    }

    fn call_route(&self, _: &Exchange, _: RouteRequest) -> Reply {
        Reply::failed(denied())
    }

    async fn available_tools(&self, _: &Exchange) -> Result<Vec<Tool>, Failure> {
        Ok(Vec::new())
    }

    async fn answered_tool_calls(&self, _: &Exchange) -> Result<Vec<ToolCall>, Failure> {
        Ok(Vec::new())
    }

    fn call_tool(&self, _: &Exchange, _: ToolCall) -> Reply {
        Reply::failed(denied())
    }
}
