"""The time that a server adds before the first token.

This one thread is both the client and a model that answers at once, so no other program's pauses are counted.
"""

import json
import re
import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

import loads
from servers import Server

PAUSE_SECONDS = 0.005
BODY_END = b"\r\n0\r\n\r\n"


def event(delta: dict[str, str], reason: str | None) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n"


def piece(text: str) -> bytes:
    return f"{len(text):x}\r\n{text}\r\n".encode()


HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
FIRST_TOKEN = HEAD + piece(event({"role": "assistant", "content": "w0 "}, None))
REST = piece(event({}, "stop") + "data: [DONE]\n\n") + piece("")


def is_whole(request: bytes) -> bool:
    head, found, body = request.partition(b"\r\n\r\n")
    return bool(found) and len(body) >= int(re.findall(rb"(?i)content-length: *(\d+)", head)[0])


def next_call(listener: socket.socket, connections: list[socket.socket]) -> socket.socket:
    """The connection on which the server has just sent the model a whole request."""
    request = b""
    while True:
        for ready in select.select([listener, *connections], [], [], 30)[0] or sys.exit("the model was not called"):
            if ready is listener:
                connections.append(listener.accept()[0])
                connections[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            elif not (received := ready.recv(65536)):
                connections.remove(ready)
                ready.close()
            elif is_whole(request := request + received):
                return ready


def added_ms(start: Callable[[str], AbstractContextManager[Server]], runs: int) -> list[float]:
    """From a request to its first token, for one run at a time. It includes four trips over loopback."""
    times, connections = [], list[socket.socket]()
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = stack.enter_context(start(f"http://127.0.0.1:{listener.getsockname()[1]}/v1"))
        client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        for _ in range(runs):
            request = loads.http_request(server, loads.chat(1).body)
            sent = time.perf_counter()
            client.sendall(request)
            model = next_call(listener, connections)
            model.sendall(FIRST_TOKEN)
            loads.read_until(client, b"w0 ")
            times.append((time.perf_counter() - sent) * 1000)
            model.sendall(REST)
            loads.read_until(client, BODY_END)
            time.sleep(PAUSE_SECONDS)
    return times
