"""Loads in which the guests are at fault."""

import asyncio

from client import request
from crowd import latencies, runs_at_once, streams
from report import Report

from host import KIB, MIB, Build, seconds_until


async def spin(build: Build, report: Report) -> None:
    """Short runs beside 100 guests that spin"""
    async with build.serving("cpu: 1h") as host:
        report.note("p50 with none", (await latencies(host, 1000, "/relay", b"RUN_FINISHED"))[500], "ms")
        async with streams(host, 100, "/bad", "spin") as spinning:
            await asyncio.sleep(2)
            times = await latencies(host, 2000, "/relay", b"RUN_FINISHED")
            report.at_least("spinning", len(spinning), 100)
            report.at_most("p50", times[1000], 2, "ms")
            report.at_most("p99", times[1980], 25, "ms")


async def flood(build: Build, report: Report) -> None:
    """Guests that write without end, to clients that never read"""
    for clients, size in [(100, KIB), (100, 64 * KIB), (20, MIB)]:
        async with build.serving() as host:
            idle, idle_guests = host.memory(), host.guest_memory()
            stalled = [await host.socket(request("/bad", f"flood {size}")) for _ in range(clients)]
            await asyncio.sleep(2)
            each, guest = (host.memory() - idle) / clients / KIB, (host.guest_memory() - idle_guests) / clients / KIB
            report.at_most(f"host's memory for each, {size // KIB} KiB chunks", each - guest, 512, "KiB")
            report.note("with the guest's own", each, "KiB")
            for connection in stalled:
                connection.close()


async def huge(build: Build, report: Report) -> None:
    """Eight guests that each write a chunk of 16 MiB"""
    async with build.serving() as host:
        idle = host.forget_peak()
        responses = await runs_at_once(host, 8, "/bad", "huge")
        report.at_least("ended with output_limit", sum(b"output_limit" in it.body for it in responses), 8)
        beyond = (host.memory("VmHWM") - idle) / 8 / MIB - 16
        report.at_most("peak memory for each, beyond the guest's own 16 MiB", max(beyond, 0), 8, "MiB")


async def alloc(build: Build, report: Report) -> None:
    """1,000 guests that fill memory, on a budget of 1 GiB"""
    async with build.serving("total-memory: 1GiB") as host:
        idle = host.forget_peak()
        filling = asyncio.create_task(runs_at_once(host, 1000, "/bad", "alloc"))
        short = []
        with await host.connect() as client:
            while not filling.done():
                short.append(await client.run("/relay", "hi"))
        others = [it for it in filling.result() if not it.is_overload and b"memory_limit" not in it.body]
        report.at_most("neither refused nor ended with memory_limit", len(others), 0)
        report.at_most("peak memory above idle", (host.memory("VmHWM") - idle) / MIB, 1024 * 1.1, "MiB")
        report.at_least("short runs admitted meanwhile", sum(it.status == 200 for it in short), 1)
        report.note("short runs refused", sum(it.is_overload for it in short))
        failed = sum(not it.is_overload and b"RUN_FINISHED" not in it.body for it in short)
        report.at_most("admitted short runs that failed", failed, 0)


async def slots(build: Build, report: Report) -> None:
    """Guests that sleep until their pipeline's slots are gone"""
    async with build.serving("instances: 1000") as host, streams(host, 1100, "/bad", "sleep") as held:
        report.at_most("admitted, on 1,000 slots", len(held), 1000)
        report.at_most("p99 of the 503", (await latencies(host, 1000, "/bad", b"overloaded"))[990], 5, "ms")
        report.note("p50 of another pipeline", (await latencies(host, 200, "/relay", b"RUN_FINISHED"))[100], "ms")


async def traps(build: Build, report: Report) -> None:
    """Bad input, and guests that trap"""
    async with build.serving() as host:
        responses = [it for _ in range(20) for it in await runs_at_once(host, 100, "/bad", "trap")]
        clean = sum(b"guest_trap" in it.body and b"backtrace" not in it.body for it in responses)
        report.at_least("traps that gave a code and no internal text", clean, 2000)
        broken = await runs_at_once(host, 100, "/bad", '"')
        report.at_least("requests of broken JSON that got 400", sum(it.status == 400 for it in broken), 100)


async def leave(build: Build, report: Report) -> None:
    """Clients that leave, 20 at a time"""
    async with build.serving() as host:
        for path, message in [("/bad", "spin"), ("/resident", "hang"), ("/relay", "hang")]:
            async with streams(host, 20, path, message):
                await asyncio.sleep(1)
            freed = await seconds_until(host.is_at_rest)
            report.at_most(f"until slots and model connections are free: {path} {message}", freed * 1000, 100, "ms")


LOADS = [spin, flood, huge, alloc, slots, traps, leave]
