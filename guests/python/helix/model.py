"""Language models. Needs `allow.models`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _wire
from ._host import error_of, host, start
from ._reply import Reply
from ._types import Message, Tool, ToolCall, User


@dataclass
class Turn:
    """All that the model said in one reply."""

    text: str
    tool_calls: list[ToolCall]
    #: `finished`, `length`, `tool_calls` or `filtered`.
    stop_reason: str
    input_tokens: int
    output_tokens: int


class Chat(Reply):
    """A model's reply."""

    def __init__(self, source: Any, turn: Any) -> None:
        super().__init__(source)
        self._turn_reader = turn
        self._turn: asyncio.Future[Any] | None = None

    async def turn(self) -> Turn:
        """Waits for the finished turn, which comes whether the reply is read, yielded or neither."""
        self._turn = self._turn or start(self._turn_reader.read())
        result = await asyncio.shield(self._turn)
        if isinstance(result, host.Err):
            raise error_of(vars(result)["value"])
        turn = result.value
        calls = _wire.many(_wire.TOOL_CALL).lift(turn.tool_calls)
        return Turn(turn.text, calls, turn.stop_reason.name.lower(), turn.input_tokens, turn.output_tokens)


def chat(
    prompt: str | None = None,
    *,
    system: str | None = None,
    model: str | None = None,
    messages: Sequence[Message] = (),
    with_transcript: bool | None = None,
    tools: Sequence[Tool] = (),
    context_tokens: int | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
) -> Chat:
    """Starts a call to `provider/model`, or to the pipeline's own `model:`.

    The model sees the conversation, then `messages`, then `prompt`. With a `prompt`, the conversation is left out
    unless `with_transcript` asks for it.
    """
    text, count = _wire.optional(_wire.TEXT).lower, _wire.optional(_wire.U32).lower
    request = host.model.Request(
        model=text(model),
        system=text(system),
        with_transcript=prompt is None if with_transcript is None else bool(with_transcript),
        messages=_wire.many(_wire.MESSAGE).lower(messages if prompt is None else [*messages, User([prompt])]),
        tools=_wire.many(_wire.TOOL).lower(tools),
        context_tokens=count(context_tokens),
        max_tokens=count(max_tokens),
        temperature=None if temperature is None else float(temperature),
    )
    return Chat(*host.model.chat(request))
