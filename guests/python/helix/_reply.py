"""The output of a model, route or tool."""

import asyncio
from collections import deque
from typing import Any, Self

from . import _wire
from ._host import error_of, host, start
from ._types import Chunk, Json


class Reply:
    """A call that is already running. Read it with `async for`, or yield it to have the host pass the rest on, which
    costs far less. The call is cancelled when nothing refers to its reply."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self._received: deque[Any] = deque()
        self._reading: asyncio.Future[None] | None = None
        self._is_relayed = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        self._refuse_if_relayed()
        while not self._received and self._source is not None:
            self._reading = self._reading or start(self._read())
            # A timeout leaves the read going, so that its chunks are not lost.
            await asyncio.shield(self._reading)
        if not self._received:
            raise StopAsyncIteration
        return self._take()

    async def text(self) -> str:
        """Waits for the whole answer, be it text or JSON, and drops the other chunks."""
        pieces = [_wire.dumps(chunk.value) if isinstance(chunk, Json) else chunk async for chunk in self]
        return "".join(piece for piece in pieces if isinstance(piece, str))

    async def _read(self) -> None:
        self._received.extend(await self._source.read())
        self._reading = None
        if isinstance(self._received[-1], host.data.Chunk_Done | host.data.Chunk_Error):
            self._source = None
        if isinstance(self._received[-1], host.data.Chunk_Done):
            self._received.pop()

    def _take(self) -> Chunk:
        received = self._received.popleft()
        if isinstance(received, host.data.Chunk_Error):
            raise error_of(received.value)
        chunk: Chunk = _wire.CHUNK.lift(received)
        return chunk

    async def _relay(self) -> list[Any]:
        """Gives up what is left, as chunks for the host."""
        self._refuse_if_relayed()
        self._is_relayed = True
        if self._reading:
            await self._reading
        rest = [] if self._source is None else [host.data.Chunk_Relay(value=self._source)]
        return [*self._received, *rest]

    def _refuse_if_relayed(self) -> None:
        if self._is_relayed:
            raise RuntimeError("this reply was yielded, so the host has it now")
