"""A long mix of good runs, misbehaving guests and clients that leave."""

import asyncio
import random
import time
from dataclasses import dataclass

from report import Report

from host import MIB, Build, Host, seconds_until

CLIENTS = 32
STAGES = 10


@dataclass(frozen=True)
class Kind:
    per_ten_thousand: int
    path: str
    message: str
    # None for a client that leaves at the first token.
    expected: bytes | None


MIX = [
    Kind(5000, "/relay", "hi", b"RUN_FINISHED"),
    Kind(2000, "/resident", "hi", b"RUN_FINISHED"),
    Kind(2000, "/bad", "hi", b"RUN_FINISHED"),
    Kind(300, "/bad", "trap", b"guest_trap"),
    Kind(100, "/bad", "close", b"invalid_output"),
    Kind(100, "/bad", '"', b"bad_request"),
    Kind(20, "/bad", "recurse", b"guest_trap"),
    Kind(10, "/bad", "leak handles", b"memory_limit"),
    Kind(10, "/bad", "leak resources", b"memory_limit"),
    Kind(3, "/bad", "log", b"RUN_FINISHED"),
    Kind(3, "/bad", "alloc", b"memory_limit"),
    Kind(3, "/bad", "huge 5000000", b"output_limit"),
    Kind(1, "/bad", "spin", b"cpu_limit"),
    Kind(150, "/relay", "hang", None),
    Kind(150, "/resident", "hang", None),
    Kind(130, "/bad", "sleep", None),
    Kind(10, "/bad", "spin", None),
    Kind(10, "/bad", "flood", None),
]


async def play(host: Host, kinds: list[Kind]) -> None:
    client = await host.connect()
    while kinds:
        kind = kinds.pop()
        if kind.expected:
            (await client.run(kind.path, kind.message)).expect(kind.expected)
        else:
            (await client.begin(kind.path, kind.message)).expect(b"TEXT_MESSAGE_CONTENT")
            client.hang_up()
            client = await host.connect()
    client.hang_up()


async def soak(build: Build, report: Report, runs: int) -> None:
    """The first tenth is the warm-up. A run that ends in the wrong way stops the soak."""
    choose = random.Random(1).choices
    async with build.serving("memory: 16MiB, cpu: 100ms") as host:
        start, readings = time.monotonic(), []
        for stage in range(1, STAGES + 1):
            kinds = choose(MIX, [kind.per_ten_thousand for kind in MIX], k=runs // STAGES)
            await asyncio.gather(*(play(host, kinds) for _ in range(CLIENTS)))
            await seconds_until(host.is_at_rest)
            # For the allocator to hand back what it no longer needs.
            await asyncio.sleep(2)
            readings.append((host.memory() / MIB, host.descriptors(), host.mappings()))
            memory, descriptors, mappings = readings[-1]
            what = f"after {stage * runs // STAGES:,}: {descriptors} descriptors, {mappings} mappings"
            report.note(what, memory, "MiB")
        report.note("time", time.monotonic() - start, "s")
        report.at_most("growth in memory", (readings[-1][0] / readings[0][0] - 1) * 100, 10, "%")
        # The pool of idle model connections holds up to one for each client.
        report.at_most("more descriptors", readings[-1][1] - readings[0][1], CLIENTS)
        report.at_most("growth in mappings", (readings[-1][2] / readings[0][2] - 1) * 100, 10, "%")
        report.at_most("slots in use", (await host.gauges())["slots_active"], 0)
