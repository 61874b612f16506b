#!/usr/bin/env python3
"""Compares PDF extraction through the host with pypdf, over a folder of PDFs.

"request" is a whole AG-UI run: HTTP, base64, extraction in a fresh sandbox, storing the file and
the echoed reply. "extraction" is that less the same run with the text already cached. pypdf's
time is extraction alone, in this process. Both stop at 100,000 characters.
Needs pypdf, a release build and `make guests`.
"""

import argparse
import base64
import contextlib
import http.client
import io
import json
import logging
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import pypdf

ROOT = Path(__file__).resolve().parent.parent
MAX_CHARS = 100_000
ROUNDS = 3
START_SECONDS = 120
LARGE_FILE_BYTES = 5_000_000


@contextlib.contextmanager
def serving(binary: Path) -> Iterator[int]:
    """Runs an echo pipeline with OCR off, and gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    config = {
        "pipelines": [{"id": "echo", "source": str(ROOT / "target/guests/echo.wasm")}],
        "workflows": [
            {"id": "chat", "trigger": {"uri": f"agui://127.0.0.1:{port}/"}, "steps": [{"target": "wasm://echo"}]}
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "helix.yaml").write_text(json.dumps(config))
        log = Path(folder, "log")
        environment = os.environ | {"HELIX_OCR_BACKEND": "none"}
        with log.open("w") as stderr:
            host = subprocess.Popen([binary.resolve(), "serve"], cwd=folder, env=environment, stderr=stderr)
        try:
            deadline = time.monotonic() + START_SECONDS
            while "Ready" not in log.read_text():
                if host.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"The host did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield port
        finally:
            host.terminate()
            host.wait()


def time_host(port: int, pdf: bytes) -> tuple[float, bool]:
    """The seconds that one run took, and whether it parsed the file."""
    source = {"type": "data", "value": base64.b64encode(pdf).decode(), "mimeType": "application/pdf"}
    message = {"id": "u1", "role": "user", "content": [{"type": "document", "source": source}]}
    body = json.dumps({"threadId": str(uuid.uuid4()), "messages": [message]}).encode()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        start = time.perf_counter()
        connection.request("POST", "/", body, {"Content-Type": "application/json"})
        reply = connection.getresponse().read()
        seconds = time.perf_counter() - start
    if b"RUN_FINISHED" not in reply:
        sys.exit(f"A run failed: {reply[-300:]!r}")
    return seconds, b"STEP_STARTED" in reply


def time_pypdf(pdf: bytes) -> float | None:
    """None for a file that pypdf cannot read."""
    start, chars = time.perf_counter(), 0
    try:
        for page in pypdf.PdfReader(io.BytesIO(pdf)).pages:
            chars += len(page.extract_text())
            if chars > MAX_CHARS:
                break
    except pypdf.errors.PyPdfError:
        return None
    return time.perf_counter() - start


def unseen(pdf: bytes) -> bytes:
    """The same document with a new hash, so that the host's cache does not know it."""
    return pdf + f"\n%{uuid.uuid4()}\n".encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/helix-wasm-host")
    arguments = parser.parse_args()
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pdfs = {path.name: path.read_bytes() for path in sorted(arguments.folder.glob("*.pdf"))}
    pdfs = {name: pdf for name, pdf in pdfs.items() if time_pypdf(pdf) is not None}
    if not pdfs:
        parser.error(f"{arguments.folder} has no PDF that pypdf can read")

    with serving(arguments.binary) as port:
        sample = min(pdfs.values(), key=len)
        print(f"First file, which loads or compiles the parser: {time_host(port, unseen(sample))[0] * 1000:.0f} ms")
        print(f"   request extraction      pypdf  (ms, best of {ROUNDS})")
        rows = []
        for name, pdf in pdfs.items():
            copies = [unseen(pdf) for _ in range(ROUNDS)]
            fresh = min(time_host(port, copy)[0] for copy in copies)
            cached = min(time_host(port, copy)[0] for copy in copies)
            rows.append((fresh, fresh - cached, min(time_pypdf(pdf) or 0.0 for _ in range(ROUNDS))))
            print(*(f"{seconds * 1000:10.1f}" for seconds in rows[-1]), "", name)
        request, extraction, theirs = totals = [sum(column) for column in zip(*rows, strict=True)]
        print(*(f"{seconds * 1000:10.1f}" for seconds in totals), f" {len(pdfs)} files")
        print(f"Times as fast as pypdf: extraction {theirs / extraction:.1f}, whole request {theirs / request:.1f}")

        large = unseen(sample.ljust(LARGE_FILE_BYTES))
        for turn in ("first", "second"):
            seconds, parsed = time_host(port, large)
            print(f"A 5 MB file, {turn} time: {seconds * 1000:.0f} ms, {'parsed' if parsed else 'not parsed'}")


if __name__ == "__main__":
    main()
