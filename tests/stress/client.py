"""Just enough of an AG-UI client, so that the load costs little beside the host."""

import asyncio
import secrets
from dataclasses import dataclass
from typing import Self

from model import LENGTH


def head(path: str, length: int) -> bytes:
    return f"POST {path} HTTP/1.1\r\nhost: stress\r\ncontent-length: {length}\r\n\r\n".encode()


def request(path: str, message: str) -> bytes:
    body = f'{{"threadId":"{secrets.token_hex(16)}","messages":[{{"id":"u","role":"user","content":"{message}"}}]}}'
    return head(path, len(body)) + body.encode()


@dataclass
class Response:
    head: bytes
    body: bytes

    @property
    def status(self) -> int:
        return int(self.head[9:12])

    @property
    def last_events(self) -> int:
        return self.body.count(b'"RUN_FINISHED"') + self.body.count(b'"RUN_ERROR"')

    @property
    def is_overload(self) -> bool:
        return self.status == 503 and b"retry-after: " in self.head

    def expect(self, text: bytes) -> None:
        if text not in self.body:
            raise AssertionError(f"No {text!r} in {self.head!r} {self.body[-400:]!r}")


@dataclass
class Client:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()

    def hang_up(self) -> None:
        self.writer.transport.abort()

    async def send(self, message: bytes, until: bytes = b"\r\n0\r\n\r\n") -> Response:
        """Reads a refusal whole, and a stream up to `until`, which by default is its end."""
        self.writer.write(message)
        return await self.receive(until)

    async def receive(self, until: bytes = b"\r\n0\r\n\r\n") -> Response:
        first = await self.reader.readuntil(b"\r\n\r\n")
        length = LENGTH.search(first)
        rest = self.reader.readexactly(int(length[1])) if length else self.reader.readuntil(until)
        return Response(first, await rest)

    async def run(self, path: str, message: str) -> Response:
        return await self.send(request(path, message))

    async def begin(self, path: str, message: str) -> Response:
        """Reads as far as the first token."""
        return await self.send(request(path, message), until=b"TEXT_MESSAGE_CONTENT")
