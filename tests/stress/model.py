"""A scripted OpenAI server. It says five tokens, or to the prompt `hang` one token and then nothing."""

import asyncio
import re

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
TOKEN = b'data: {"choices":[{"delta":{"content":"word "}}]}\n\n'
ANSWER = TOKEN * 5 + b'data: {"choices":[{"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'
LENGTH = re.compile(rb"content-length: (\d+)")


class Model:
    def __init__(self) -> None:
        self.hanging = 0

    async def start(self) -> str:
        """Gives its base URL."""
        self.server = await asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=4096)
        return f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}/v1"

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while length := LENGTH.search(await reader.readuntil(b"\r\n\r\n")):
                if b'"hang"' in await reader.readexactly(int(length[1])):
                    writer.write(HEAD + b"\r\n" + TOKEN)
                    await self.hang(reader)
                    return
                writer.write(HEAD + b"content-length: %d\r\n\r\n" % len(ANSWER) + ANSWER)
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def hang(self, reader: asyncio.StreamReader) -> None:
        self.hanging += 1
        try:
            await reader.read()
        finally:
            self.hanging -= 1
