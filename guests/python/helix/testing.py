"""A fake host, for testing a pipeline with plain Python.

    outcome = Host(model=lambda request: ["Bon", "jour"]).run(translate, "Hello")
    assert outcome.text == "Bonjour"

A model, route or HTTP server that the test does not supply is `denied`, as one without a grant would be.
"""

import asyncio
import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from . import _pipeline, _wire, http
from ._exchange import Exchange
from ._host import error_of, host
from ._types import Body, Chunk, Error, Json, Media, Message, Tool, ToolCall, ToolResult, User

#: What a model or route says: one string, or chunks. A generator may raise `helix.Error` part of the way.
Script = str | Iterable[Chunk]


@dataclass
class Outcome:
    """All that a pipeline did in one run."""

    #: Its output, with yielded replies expanded.
    chunks: list[Chunk] = field(default_factory=list)
    #: As the client would get it.
    error: Error | None = None

    @property
    def text(self) -> str:
        """The answer. Raises the run's error, if it failed."""
        if self.error:
            raise self.error
        pieces = (_wire.dumps(chunk.value) if isinstance(chunk, Json) else chunk for chunk in self.chunks)
        return "".join(piece for piece in pieces if isinstance(piece, str))


@dataclass
class Host:
    """Stands in for all that a pipeline can call. Session state and files last from one run to the next."""

    #: Gets a request with the fields of `model.chat`.
    model: Callable[[Any], Script] | None = None
    #: By target. Each gets the body that was given to `routes.call`.
    routes: Mapping[str, Callable[[Body | None], Script]] = field(default_factory=dict)
    #: By name. Each gets its arguments and gives its result.
    tools: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    http: "Callable[[http.Request], http.Response] | None" = None
    #: The messages before each run's own.
    history: Sequence[Message] = ()
    session: Any = None
    _files: list[bytes] = field(default_factory=list)

    def file(self, media_type: str, content: bytes, name: str | None = None) -> Media:
        """Stores a file, to put in a body."""
        self._files.append(content)
        return Media(len(self._files) - 1, media_type, name, len(content))

    def run(self, pipeline: _pipeline.Pipeline, exchange: Exchange | Body) -> Outcome:
        """Runs a pipeline to its end, on an exchange or on just a body."""
        given = exchange if isinstance(exchange, Exchange) else Exchange(exchange)
        self._connect([*self.history, User(given.body if isinstance(given.body, list) else [given.text])])
        outcome = Outcome()

        async def write(batch: list[Any]) -> bool:
            for item in batch:
                for chunk in item.value.chunks if isinstance(item, _DATA.Chunk_Relay) else [item]:
                    if isinstance(chunk, _DATA.Chunk_Error):
                        outcome.error = error_of(chunk.value)
                        return False
                    if not isinstance(chunk, _DATA.Chunk_Done):
                        outcome.chunks.append(_wire.CHUNK.lift(chunk))
            return True

        asyncio.run(_pipeline.drive(lambda: pipeline(given), write))
        return outcome

    def _connect(self, transcript: list[Message]) -> None:
        host.data, host.Err, host.spawn, host.send = _DATA, _Err, asyncio.ensure_future, self._send
        host.model = _Interface(chat=self._chat)
        host.routes = _Interface(call=self._call_route)
        host.tools = _Interface(available=self._available, call=self._call_tool, answered=lambda: _ready([]))
        host.transcript = _Interface(messages=lambda: _wire.many(_wire.MESSAGE).lower(transcript))
        host.session = _Interface(get=lambda: _ready(_wire.dumps(self.session)), compare_and_set=self._swap)
        host.files = _Interface(
            read=lambda id, offset, length: self._files[id][offset : offset + length],
            create=lambda media_type, name, content: self.file(media_type, content, name),
        )

    def _chat(self, request: Any) -> tuple[Any, Any]:
        request.messages = _wire.many(_wire.MESSAGE).lift(request.messages)
        request.tools = _wire.many(_wire.TOOL).lift(request.tools)
        reply = _Reply(self.model, request)
        calls = [chunk.value for chunk in reply.chunks if isinstance(chunk, _DATA.Chunk_ToolCall)]
        turn = SimpleNamespace(
            text="".join(chunk.value for chunk in reply.chunks if isinstance(chunk, _DATA.Chunk_Text)),
            tool_calls=calls,
            stop_reason=SimpleNamespace(name="TOOL_CALLS" if calls else "FINISHED"),
            input_tokens=0,
            output_tokens=0,
        )
        last = reply.chunks[-1]
        result = _Err(last.value) if isinstance(last, _DATA.Chunk_Error) else SimpleNamespace(value=turn)
        return reply, SimpleNamespace(read=lambda: _ready(result))

    def _call_route(self, request: Any) -> Any:
        return _Reply(self.routes.get(request.target), _wire.optional(_wire.BODY).lift(request.body))

    async def _available(self) -> Any:
        return [_wire.TOOL.lower(Tool(name, "", {"type": "object"})) for name in self.tools]

    def _call_tool(self, call: ToolCall) -> Any:
        try:
            tool: Callable[[Any], str] = self.tools.get(call.name) or _deny
            result = ToolResult(call.id, tool(json.loads(call.arguments)))
        except Error as error:
            result = ToolResult(call.id, error.message, is_error=True)
        return _Reply(lambda _: [result], None)

    async def _swap(self, expected: str, next: str) -> bool:
        if is_unchanged := _wire.dumps(self.session) == expected:
            self.session = json.loads(next)
        return is_unchanged

    async def _send(self, request: Any) -> Any:
        return (self.http or _deny)(request)


class _Interface(SimpleNamespace):
    """Makes up each generated class when it is first named."""

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, type(name, (SimpleNamespace,), {}))


_DATA = _Interface()


class _Err(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class _Reply:
    def __init__(self, answer: Callable[[Any], Script] | None, request: Any) -> None:
        self.chunks: deque[Any] = deque()
        try:
            script = (answer or _deny)(request)
            self.chunks.extend(map(_wire.CHUNK.lower, [script] if isinstance(script, str) else script))
            self.chunks.append(_DATA.Chunk_Done())
        except Error as error:
            self.chunks.append(_DATA.Chunk_Error(value=error))

    async def read(self) -> list[Any]:
        return [self.chunks.popleft()]


def _deny(_: object) -> Any:
    raise Error("The test host was not given that.", "denied")


async def _ready(value: Any) -> Any:
    return value
