"""The ways in which a server is loaded and measured."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import tempfile
import uuid
from dataclasses import dataclass

from servers import BENCH, Server


@dataclass
class Request:
    """`%ID%` in the path or body is replaced by a new id each time."""

    body: str
    path: str = ""
    method: str = "POST"
    # A good reply has `token` exactly `tokens` times, and `last`.
    token: str = ""
    tokens: int = 0
    last: str = "RUN_FINISHED"


def run_input(content: object, earlier: list[dict[str, object]] | None = None, thread: str = "%ID%") -> str:
    messages = [*(earlier or []), {"id": "m-%ID%", "role": "user", "content": content}]
    empty: dict[str, object] = {"state": {}, "tools": [], "context": [], "forwardedProps": {}}
    return json.dumps({"threadId": thread, "runId": "r-%ID%", "messages": messages} | empty)


def chat(tokens: int, gap_ms: int = 0) -> Request:
    return Request(run_input(f"tokens={tokens} gap={gap_ms}"), token="TEXT_MESSAGE_CONTENT", tokens=tokens)


def cpu_per_run(server: Server, request: Request, connections: int, seconds: int) -> float:
    """Microseconds of the server's CPU for each whole reply. A broken reply ends the benchmark."""
    with tempfile.NamedTemporaryFile("w") as body:
        body.write(request.body)
        body.flush()
        load = [f"--connections={connections}", f"--duration={seconds}s", "--threads=1", "--timeout=60s"]
        script = [f"--script={BENCH / 'load.lua'}", f"http://127.0.0.1:{server.port}", "--"]
        reply = [request.token, str(request.tokens), request.last]
        before = server.cpu_seconds()
        command = ["wrk", *load, *script, request.method, request.path or server.path, body.name, *reply]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        spent = server.cpu_seconds() - before
    whole, broken = map(int, re.findall(r"whole=(\d+) broken=(\d+)", report)[0])
    if broken or not whole:
        sys.exit(f"{broken} broken and {whole} whole replies to {request.path} {request.body[:200]}")
    return spent / whole * 1e6


def http_request(server: Server, body: str) -> bytes:
    body = body.replace("%ID%", str(uuid.uuid4()))
    head = f"POST {server.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json"
    return f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def read_until(connection: socket.socket, mark: bytes) -> None:
    reply = b""
    while mark not in reply:
        reply += connection.recv(65536) or sys.exit(f"the reply was cut off: {reply!r}")


def first_answer(server: Server) -> None:
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(http_request(server, chat(5).body))
        read_until(connection, b"RUN_FINISHED")


async def kib_per_stream(server: Server, streams: int) -> float:
    """Memory for each stream that has had its first token and waits on the model."""
    connections, at_once = [], asyncio.Semaphore(32)

    async def hold() -> None:
        async with at_once:
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            connections.append(writer)
            writer.write(http_request(server, chat(2, gap_ms=120_000).body))
            await asyncio.wait_for(reader.readuntil(b"w0 "), 30)

    await hold()
    # Allocators give back what start-up took only after a while.
    await asyncio.sleep(3)
    before = server.memory_kib()
    await asyncio.gather(*(hold() for _ in range(streams)))
    held = server.memory_kib() - before
    for connection in connections:
        connection.close()
    return held / streams
