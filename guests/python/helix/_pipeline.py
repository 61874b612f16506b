"""Declaring a pipeline, and carrying what it yields to the host."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from . import _wire
from ._exchange import Exchange
from ._host import host
from ._reply import Reply
from ._types import Chunk, Error, Reasoning

Output = AsyncIterator[Chunk | Reply]
Generator = Callable[[Exchange], Output]

#: At four bytes each, the most that is sure to fit the host's 1 MiB a chunk.
MAX_CHUNK_CHARACTERS = 256 * 1024
#: A pipeline waits once this much is queued, so that a slow client pins little memory.
BATCH_CHARACTERS = 16 * 1024
#: What a chunk weighs besides its text, so that empty ones fill a batch too.
CHUNK_WEIGHT = 64


@dataclass
class Pipeline:
    """What `@pipeline` and `@tool` make of a generator. Calling it calls the generator."""

    generator: Generator
    description: str | None = None
    parameters: Any = None

    def __post_init__(self) -> None:
        if not inspect.isasyncgenfunction(self.generator):
            raise TypeError("a pipeline is an `async def` that uses `yield`")

    def __call__(self, exchange: Exchange) -> Output:
        return self.generator(exchange)


def pipeline(generator: Generator) -> Pipeline:
    """Marks the generator in `pipeline.py` that the component exports."""
    return Pipeline(generator)


def tool(description: str, parameters: Any) -> Callable[[Generator], Pipeline]:
    """In place of `@pipeline`, for one that agents can call. `parameters` is a JSON Schema for `exchange.json`."""
    return lambda generator: Pipeline(generator, description, parameters)


async def drive(output: Callable[[], Output], write: Callable[[list[Any]], Awaitable[bool]]) -> None:
    """Gives `write` all that is ready whenever the pipeline waits. Stops the pipeline if `write` returns false."""
    batch: list[Any] = []
    weight = 0
    has_chunks, has_room = asyncio.Event(), asyncio.Event()

    async def queue(chunk: Any) -> None:
        nonlocal weight
        batch.append(chunk)
        weight += _weigh(chunk)
        has_chunks.set()
        if weight >= BATCH_CHARACTERS:
            has_room.clear()
            await has_room.wait()

    async def produce() -> None:
        try:
            async for item in output():
                for chunk in await item._relay() if isinstance(item, Reply) else _lower(item):
                    await queue(chunk)
            last = host.data.Chunk_Done()
        except BaseException as error:
            if is_abandoned:
                raise
            last = host.data.Chunk_Error(value=_report(error))
        batch.append(last)
        has_chunks.set()

    is_abandoned = False
    producing = asyncio.ensure_future(produce())
    while not is_abandoned and (batch or not producing.done()):
        await has_chunks.wait()
        ready, batch, weight = batch, [], 0
        has_chunks.clear()
        has_room.set()
        is_abandoned = not await write(ready)
    producing.cancel()


def _lower(chunk: Chunk) -> Iterator[Any]:
    text = chunk.text if isinstance(chunk, Reasoning) else chunk
    if not isinstance(text, str) or len(text) <= MAX_CHUNK_CHARACTERS:
        yield _wire.CHUNK.lower(chunk)
        return
    for start in range(0, len(text), MAX_CHUNK_CHARACTERS):
        piece = text[start : start + MAX_CHUNK_CHARACTERS]
        yield _wire.CHUNK.lower(Reasoning(piece) if isinstance(chunk, Reasoning) else piece)


def _weigh(chunk: Any) -> int:
    return CHUNK_WEIGHT + len(str(chunk.value))


def _report(error: BaseException) -> Any:
    """Logs what the client may not see, and gives the rest."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if not isinstance(error, Error):
        logging.getLogger("helix").error("The pipeline raised an exception", exc_info=error)
        error = Error("The pipeline failed.")
    return host.data.Failure(code=_wire.text(str(error.code)), message=_wire.text(str(error.message)))
