"""Ways to put many clients on a host."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from client import Client, Response

from host import Host

AT_ONCE = 50


@asynccontextmanager
async def streams(host: Host, count: int, path: str, message: str) -> AsyncIterator[list[Client]]:
    """Asks for that many, and holds those that are admitted, each at its first token."""
    held: list[Client] = []

    async def begin() -> None:
        client = await host.connect()
        response = await client.begin(path, message)
        if response.is_overload:
            client.hang_up()
        else:
            response.expect(b"TEXT_MESSAGE_CONTENT")
            held.append(client)

    try:
        for begun in range(0, count, AT_ONCE):
            await asyncio.gather(*(begin() for _ in range(min(AT_ONCE, count - begun))))
        yield held
    finally:
        for client in held:
            client.hang_up()


async def runs_at_once(host: Host, count: int, path: str, message: str) -> list[Response]:
    async def run() -> Response:
        with await host.connect() as client:
            return await client.run(path, message)

    return await asyncio.gather(*(run() for _ in range(count)))


async def latencies(host: Host, count: int, path: str, expected: bytes) -> list[float]:
    """Of short runs, one after another: in milliseconds, and sorted."""
    times = []
    with await host.connect() as client:
        for _ in range(count):
            start = time.perf_counter()
            (await client.run(path, "hi")).expect(expected)
            times.append((time.perf_counter() - start) * 1000)
    return sorted(times)
