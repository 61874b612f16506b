"""The binary under test, on loopback and in a folder of its own."""

import asyncio
import re
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from client import Client
from model import Model

KIB, MIB = 1 << 10, 1 << 20
PATIENCE = 120

YAML = """
limits: {{ {limits} }}
pipelines: [{{ id: bad, source: '{guest}' }}]
agents:
  - {{ id: relay, model: {{ provider: openai, model: m }} }}
  # An agent with a tool waits for the model's turn, and so keeps its sandbox.
  - {{ id: resident, model: {{ provider: openai, model: m }}, tools: [target: 'direct://tool'] }}
workflows:
  - {{ id: tool, description: A tool, trigger: {{ uri: 'direct://tool' }}, steps: [log: {{ message: called }}] }}
  - {{ id: bad, trigger: {{ uri: 'agui://127.0.0.1:{port}/bad' }}, steps: [target: 'wasm://bad'] }}
  - {{ id: relay, trigger: {{ uri: 'agui://127.0.0.1:{port}/relay' }}, steps: [target: 'agent://relay'] }}
  - {{ id: resident, trigger: {{ uri: 'agui://127.0.0.1:{port}/resident' }}, steps: [target: 'agent://resident'] }}
"""


async def seconds_until(holds: Callable[[], Awaitable[bool]], pause: float = 0.002) -> float:
    start = time.monotonic()
    async with asyncio.timeout(PATIENCE):
        while not await holds():
            await asyncio.sleep(pause)
    return time.monotonic() - start


@dataclass
class Host:
    pid: int
    port: int
    folder: Path
    model: Model

    async def connect(self) -> Client:
        return Client(*await asyncio.open_connection("127.0.0.1", self.port, limit=64 * MIB))

    async def socket(self, request: bytes) -> socket.socket:
        """Sends these bytes, and reads nothing."""
        connection = socket.socket()
        connection.setblocking(False)
        await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", self.port))
        await asyncio.get_running_loop().sock_sendall(connection, request)
        return connection

    async def gauges(self) -> dict[str, float]:
        url, token = ((self.folder / ".helix" / name).read_text().strip() for name in ("admin-url", "admin-token"))
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rsplit(":", 1)[1]))
        writer.write(f"GET /metrics HTTP/1.0\r\nauthorization: Bearer {token}\r\n\r\n".encode())
        text = (await reader.read()).decode()
        writer.close()
        return {name: float(value) for name, value in re.findall(r"^helix_(\w+) (\S+)$", text, re.MULTILINE)}

    async def is_at_rest(self) -> bool:
        gauges = await self.gauges()
        held = ("runs_active", "slots_active", "guest_memory_bytes", "request_memory_bytes", "queued_calls")
        return self.model.hanging == 0 and not any(gauges[name] for name in held)

    def memory(self, field: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * KIB

    def guest_memory(self) -> int:
        """What is resident of guests' linear memories. Each runs from a guard to gigabytes of reserved space."""
        smaps = Path(f"/proc/{self.pid}/smaps").read_text()
        total = since_guard = 0
        for access, size, resident in re.findall(r"(?ms)^\w+-\w+ (\S+).*?^Size: +(\d+).*?^Rss: +(\d+)", smaps):
            if access != "---p":
                since_guard += int(resident)
                continue
            total += since_guard if int(size) * KIB > 3 << 30 else 0
            since_guard = 0
        return total * KIB

    def forget_peak(self) -> int:
        """Gives the memory now, from which `VmHWM` starts afresh."""
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")
        return self.memory()

    def descriptors(self) -> int:
        return sum(1 for _ in Path(f"/proc/{self.pid}/fd").iterdir())

    def mappings(self) -> int:
        return Path(f"/proc/{self.pid}/maps").read_bytes().count(b"\n")


@dataclass
class Build:
    binary: Path
    guest: Path
    cache: Path

    @asynccontextmanager
    async def serving(self, limits: str = "", descriptors: int = 20_000) -> AsyncIterator[Host]:
        """A warm host with these `limits:`. On leaving, it must give back all that the load took."""
        model = Model()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        environment = {
            "OPENAI_BASE_URL": await model.start(),
            "OPENAI_API_KEY": "none",
            "HELIX_CACHE_DIR": str(self.cache),
            "HELIX_OCR_BACKEND": "none",
        }

        with tempfile.TemporaryDirectory() as name, (log := Path(name, "log")).open("w") as stderr:
            Path(name, "helix.yaml").write_text(YAML.format(limits=limits, guest=self.guest, port=port))
            command = ["/bin/sh", "-c", f'ulimit -n {descriptors} && exec "$0" serve', str(self.binary)]
            process = await asyncio.create_subprocess_exec(*command, cwd=name, env=environment, stderr=stderr)

            async def is_ready() -> bool:
                if process.returncode is not None:
                    raise RuntimeError(f"The host did not start: {log.read_text()}")
                return "Ready" in log.read_text()

            try:
                await seconds_until(is_ready, pause=0.05)
                host = Host(process.pid, port, Path(name), model)
                with await host.connect() as client:
                    for path in ["/bad", "/relay", "/resident"] * 100:
                        (await client.run(path, "hi")).expect(b"RUN_FINISHED")
                yield host
                await seconds_until(host.is_at_rest, pause=0.05)
            finally:
                process.kill()
                await process.wait()
                model.server.close()
