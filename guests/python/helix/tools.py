"""The tools in this pipeline's `tools:`, and the front end's own."""

from . import _wire
from ._host import host, start
from ._reply import Reply
from ._types import Tool, ToolCall


async def available() -> list[Tool]:
    """What to offer a model."""
    return [_wire.TOOL.lift(tool) for tool in await start(host.tools.available())]


def call(call: ToolCall) -> Reply:
    """Starts a call. The reply holds any state changes and surfaces that the tool makes, then: a `ToolResult`, also for
    a tool that failed; an `Interrupt`, if the call needs approval; or neither, if the front end is to run it. Yield
    those chunks."""
    return Reply(host.tools.call(_wire.TOOL_CALL.lower(call)))


async def answered() -> list[ToolCall]:
    """The calls whose approval the user has just given or refused. Pass each to `call`."""
    return [_wire.TOOL_CALL.lift(call) for call in await start(host.tools.answered())]
