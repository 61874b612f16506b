"""Starts the servers that are measured, each on one core, and reads what they have used."""

import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TARGET = BENCH.parent / "target"
HOST = Path(os.environ.get("HELIX_BINARY", TARGET / "release/helix-wasm-host"))
RELAY = HOST.parent / "examples/relay"
# The server under test has the first core. The model and the load share the last.
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


@dataclass
class Server:
    pid: int
    port: int
    path: str = "/"
    folder: Path = Path()
    # When it was started, by time.perf_counter.
    started: float = 0

    def cpu_seconds(self) -> float:
        """Of all its threads, in the kernel too."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def memory_kib(self) -> int:
        """Resident pages, shared ones counted once, and page tables."""
        return self._kib("smaps_rollup", "Pss") + self._kib("status", "VmPTE")

    def peak_kib(self) -> int:
        """The most that it has had resident since the last call."""
        peak = self._kib("status", "VmHWM")
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")
        return peak

    def _kib(self, file: str, field: str) -> int:
        return int(re.findall(rf"^{field}:\s+(\d+)", Path(f"/proc/{self.pid}/{file}").read_text(), re.MULTILINE)[0])


def prepare_this_process() -> None:
    os.sched_setaffinity(0, {LOAD_CORE})
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Sequence[object], port: int, core: int, env: dict[str, str] | None = None) -> Iterator[Server]:
    quiet = {"COPILOTKIT_TELEMETRY_DISABLED": "true", "DO_NOT_TRACK": "1"}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        pinned = ["taskset", "--cpu-list", str(core), *map(str, command)]
        process = subprocess.Popen(pinned, env=os.environ | quiet | (env or {}), stdout=log, stderr=log)
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{command} did not start:\n{log.read().decode()}")
                time.sleep(0.001)
            yield Server(process.pid, port, started=started)
        finally:
            process.kill()
            process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def scripted_model() -> Iterator[str]:
    port = free_port()
    with running(["node", BENCH / "model.js", port], port, LOAD_CORE):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def host(yaml: str, model_url: str) -> Iterator[Server]:
    """The product with default settings, a new data folder, and a compile cache that lasts."""
    port = free_port()
    env = {"PORT": str(port), "GUESTS": str(TARGET / "guests"), "HELIX_OCR_BACKEND": "none"}
    env |= {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "none", "HELIX_CACHE_DIR": str(TARGET / "bench-cache")}
    with tempfile.TemporaryDirectory(dir=TARGET) as folder:
        config = Path(folder, "helix.yaml")
        config.write_text(yaml)
        with running([HOST, "serve", "--config", config, "--data-dir", folder], port, SERVER_CORE, env) as server:
            server.folder = Path(folder)
            yield server


@contextmanager
def peer(command: Sequence[object], model_url: str, path: str = "/") -> Iterator[Server]:
    port = free_port()
    with running([*command, port, model_url], port, SERVER_CORE) as server:
        server.path = path
        yield server
