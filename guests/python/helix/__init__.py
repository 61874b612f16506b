"""Write a helix-wasm-host pipeline as an async generator.

    import helix

    @helix.pipeline
    async def run(exchange: helix.Exchange) -> helix.Output:
        yield f"You said: {exchange.text}"

`helix.model`, `helix.tools`, `helix.routes` and `helix.http` need grants, so they are part of a component only if it
imports them: `from helix import model`.
"""

from . import files, session, transcript
from ._exchange import Caller, Exchange
from ._pipeline import Output, Pipeline, pipeline, tool
from ._reply import Reply
from ._types import (
    A2ui,
    Assistant,
    Body,
    Chunk,
    Custom,
    Error,
    Interrupt,
    Json,
    Media,
    Message,
    Reasoning,
    SetHeader,
    SetProperty,
    State,
    StatePatch,
    StepFinished,
    StepStarted,
    Surface,
    System,
    Tool,
    ToolCall,
    ToolResult,
    User,
)

__all__ = [
    "A2ui",
    "Assistant",
    "Body",
    "Caller",
    "Chunk",
    "Custom",
    "Error",
    "Exchange",
    "Interrupt",
    "Json",
    "Media",
    "Message",
    "Output",
    "Pipeline",
    "Reasoning",
    "Reply",
    "SetHeader",
    "SetProperty",
    "State",
    "StatePatch",
    "StepFinished",
    "StepStarted",
    "Surface",
    "System",
    "Tool",
    "ToolCall",
    "ToolResult",
    "User",
    "files",
    "pipeline",
    "session",
    "tool",
    "transcript",
]
