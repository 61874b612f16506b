"""Loads in which the clients are many, slow or large."""

import asyncio
import base64
import json
import socket
import time

from client import Client, Response, head, request
from crowd import latencies, runs_at_once, streams
from report import Report

from host import KIB, MIB, Build, Host, seconds_until

PNG = b"\x89PNG\r\n\x1a\n"


async def has_no_connections(host: Host) -> bool:
    return (await host.gauges())["connections_active"] == 0


async def deadline(build: Build, report: Report) -> None:
    """Stalled clients and silent models, with a deadline of 2 s"""
    async with build.serving("deadline: 2s, runs: 100") as host:
        stalled = [await host.socket(request("/bad", "flood 65536")) for _ in range(50)]
        closed = await seconds_until(lambda: has_no_connections(host), pause=0.02)
        report.at_most("until 50 stalled sockets are closed", closed, 3, "s")
        for connection in stalled:
            connection.close()
        async with streams(host, 150, "/relay", "hang") as held:
            report.at_most("relayed streams admitted, with `runs: 100`", len(held), 100)
            report.at_most("until their model connections are closed", await seconds_until(host.is_at_rest), 2.1, "s")
    async with build.serving() as host:
        [response] = await runs_at_once(host, 1, "/bad", "flood 65536")
        response.expect(b"output_limit")
        report.at_most(
            "text that a reading client draws from a flood", response.body.count(b"x" * KIB) / KIB, 16, "MiB"
        )


async def held(build: Build, report: Report) -> None:
    """Open streams, on default kernel settings"""
    for path, limits, bar in [("/relay", "", 48), ("/resident", "instances: 10000, total-memory: 20GiB", 256)]:
        async with build.serving(limits) as host:
            idle = host.memory()
            async with streams(host, 9000, path, "hang") as clients:
                report.note("memory when idle", idle / MIB, "MiB")
                report.at_least(f"held at {path}", len(clients), 9000)
                report.at_most("memory for each", (host.memory() - idle) / len(clients) / KIB, bar, "KiB")
                report.note("mappings", host.mappings())


async def descriptors(build: Build, report: Report) -> None:
    """1,024 descriptors, 1,100 idle connections, and then 600 runs at once"""
    async with build.serving("deadline: 3s", descriptors=1024) as host:
        idle = [await host.socket(b"") for _ in range(1100)]
        report.note("a short run among the idle", (await latencies(host, 1, "/relay", b"RUN_FINISHED"))[0], "ms")
        responses = await runs_at_once(host, 600, "/relay", "hang")
        served = sum(it.last_events == 1 and b'"deadline"' in it.body for it in responses)
        report.at_least("reached the model, and ended in one last event", served, 400)
        report.note("refused with 503", sum(it.is_overload for it in responses))
        report.at_most("others that got no 503", 600 - served - sum(it.is_overload for it in responses), 0)
        for connection in idle:
            connection.close()


async def seconds_until_closed(connection: socket.socket) -> float:
    start = time.monotonic()
    with connection:
        while await asyncio.get_running_loop().sock_recv(connection, 4096):
            pass
    return time.monotonic() - start


async def slow(build: Build, report: Report) -> None:
    """Idle connections and stalled requests, with the default timeouts"""
    async with build.serving() as host:
        stalls = [("an unfinished head", b"POST /", 10), ("an unfinished body", head("/bad", 9), 30), ("idle", b"", 60)]
        closing = [asyncio.create_task(seconds_until_closed(await host.socket(sent))) for _, sent, _ in stalls]
        before = host.memory()
        idle = [await host.socket(b"") for _ in range(5000)]
        await asyncio.sleep(0.5)
        report.note("memory for each of 5,000 idle", (host.memory() - before) / 5000 / KIB, "KiB")
        before, most = host.memory(), head("/bad", 2_000_000) + b" " * 1_900_000
        sending = [asyncio.create_task(host.socket(most)) for _ in range(500)]
        await asyncio.sleep(5)
        report.at_most("memory for 500 bodies stalled at 1.9 MB", (host.memory() - before) / MIB, 64, "MiB")
        report.note("p50 of a short run", (await latencies(host, 200, "/relay", b"RUN_FINISHED"))[100], "ms")
        for (what, _, limit), closed in zip(stalls, closing, strict=True):
            report.at_most(f"until closed: {what}", await closed, limit + 0.5, "s")
        for connection in idle + await asyncio.gather(*sending):
            connection.close()


async def uploads(build: Build, report: Report) -> None:
    """200 requests at once, each with an image and 10 MB long, and `request-memory: 256MiB`"""
    source = {"type": "data", "mimeType": "image/png", "value": base64.b64encode(PNG + bytes(7_490_000)).decode()}
    body = json.dumps({"messages": [{"id": "u", "role": "user", "content": [{"type": "image", "source": source}]}]})
    upload = head("/relay", len(body)) + body.encode()
    async with build.serving("request-memory: 256MiB") as host:

        async def send() -> Response:
            reader, writer = await asyncio.open_connection(sock=await host.socket(upload))
            with Client(reader, writer) as client:
                return await client.receive()

        idle, start = host.forget_peak(), time.monotonic()
        responses = await asyncio.gather(*(send() for _ in range(200)))
        finished = sum(b"RUN_FINISHED" in it.body for it in responses)
        report.note(f"until all are answered, of which {finished} finished", time.monotonic() - start, "s")
        report.at_most("others that got no 503", 200 - finished - sum(it.is_overload for it in responses), 0)
        report.at_most("peak memory above idle", (host.memory("VmHWM") - idle) / MIB, 3 * 256 + 64, "MiB")


LOADS = [deadline, held, descriptors, slow, uploads]
