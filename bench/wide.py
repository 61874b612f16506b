"""Each feature through each interface, on a usual input and on one ten times the size.

Prints the host's CPU time for one call, and its peak memory. Growth should be ten times at most.
"""

import argparse
import base64
import http.client
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import servers
from compare import print_table
from loads import Request, run_input
from servers import BENCH, HOST, TARGET, Server

REPEATS = 7
DEFAULT_TEXT = "tokens=5"


@dataclass
class Case:
    name: str
    size: int
    # Given the size, and a way to make calls that prepare it, gives the request to measure.
    request: Callable[[int, Callable[[Request], None]], Request]


def prose(words: int) -> str:
    """Different each time, so that no cache has seen it."""
    return " ".join(random.choices(["harbour", "naïve", "a", "tide\n", '"quay"', "日本", "2041", "of"], k=words))


def ui_messages(text: str) -> str:
    message = {"id": "m-%ID%", "role": "user", "parts": [{"type": "text", "text": text}]}
    return json.dumps({"id": "%ID%", "trigger": "submit-message", "messages": [message]})


def transcript(messages: int) -> list[dict[str, object]]:
    return [{"id": f"e{n}", "role": ("user", "assistant")[n % 2], "content": prose(40)} for n in range(messages)]


def stored_thread(messages: int, call: Callable[[Request], None]) -> str:
    thread = str(uuid.uuid4())
    call(Request(run_input(DEFAULT_TEXT, transcript(messages), thread), "/agent"))
    return thread


def attachment(content: bytes, media_type: str) -> list[object]:
    source = {"type": "data", "value": base64.b64encode(content).decode(), "mimeType": media_type}
    return [{"type": "text", "text": DEFAULT_TEXT}, {"type": "document", "source": source}]


def answer_at(path: str, extra: str = "") -> Callable[[int, object], Request]:
    return lambda tokens, _: Request(run_input(f"tokens={tokens} {extra}"), path, last=f"w{tokens - 1}")


def rows(count: int) -> str:
    """Each row is drawn as five components."""
    return json.dumps([{"order": n} for n in range(count // 5)])


def click(context: object) -> str:
    return json.dumps({"action": {"name": "save", "surfaceId": "s", "sourceComponentId": "b", "context": context}})


CASES = [
    Case("AG-UI, tokens", 20_000, answer_at("/agent")),
    Case("CopilotKit, tokens", 20_000, answer_at("/agent/agent/default/run")),
    Case("AI SDK, tokens", 20_000, lambda n, _: Request(ui_messages(f"tokens={n}"), "/agent", last='"finish"')),
    Case("A2UI GET, tokens", 20_000, lambda n, _: Request("", f"/ui?message=tokens%3D{n}", "GET", last=f"w{n - 1}")),
    Case("seda://, tokens", 20_000, answer_at("/queued")),
    Case("After a tool call, tokens", 20_000, answer_at("/tools", "call=echo")),
    Case("After wasi:http, tokens", 20_000, answer_at("/retrieval")),
    Case("Read by a Rust guest, tokens", 20_000, answer_at("/guardrail")),
    Case("Read by a Python guest, tokens", 20_000, answer_at("/python")),
    Case("Read by a JavaScript guest, tokens", 20_000, answer_at("/js")),
    Case("Whole new transcript, messages", 200, lambda n, _: Request(run_input(DEFAULT_TEXT, transcript(n)), "/agent")),
    Case(
        "Tail of a thread, messages", 200, lambda n, call: Request(run_input("", [], stored_thread(n, call)), "/agent")
    ),
    Case(
        "CopilotKit connect, messages",
        200,
        lambda n, call: Request(run_input("", [], stored_thread(n, call)), "/agent/agent/default/connect"),
    ),
    Case(
        "AI SDK history, messages",
        200,
        lambda n, call: Request("", f"/agent/{stored_thread(n, call)}/messages", "GET", last="w4"),
    ),
    Case(
        "Text file, kB", 700, lambda n, _: Request(run_input(attachment(prose(n * 180).encode(), "text/csv")), "/agent")
    ),
    Case("Image, kB", 700, lambda n, _: Request(run_input(attachment(png(n * 1000), "image/png")), "/agent")),
    Case("Upload route, kB", 1000, lambda n, _: Request(prose(n * 180), "/agent/uploads", last="url")),
    Case("A2UI POST, kB", 100, lambda n, _: Request(click({"note": prose(n * 100)}), "/save", last="saved")),
    Case("Transform, list items", 5000, lambda n, _: Request(run_input(json.dumps(list(range(n)))), "/double")),
    Case("Surface in a chat, components", 500, lambda n, _: Request(run_input(rows(n)), "/draw")),
]

TRANSFORMS = {
    "agui://127.0.0.1:${PORT}/double": "input payload application/json\n---\npayload.map(n, n * 2)",
    "agui://127.0.0.1:${PORT}/draw": "input payload application/json\n---\nbuildA2UISurface(payload)",
    "a2ui://127.0.0.1:${PORT}/save": '{"saved": size(action.context.note)}',
}


def png(size: int) -> bytes:
    return b"\x89PNG\r\n\x1a\n" + os.urandom(size)


def workflow(uri: str, step: object) -> dict[str, object]:
    return {"id": uri, "trigger": {"uri": uri}, "steps": [step]}


def built_guest(language: str, source: str) -> str:
    """A project from `new`, with the pipeline of bench/guests in it."""
    project = TARGET / f"bench-{language}"
    if not project.exists():
        subprocess.run([HOST, "new", project.name, "--lang", language], cwd=TARGET, check=True, stdout=sys.stderr)
        shutil.copy(BENCH / "guests" / Path(source).name, project / source)
        subprocess.run([HOST, "build"], cwd=project, check=True, stdout=sys.stderr)
    return str(next(project.glob("*.wasm")))


def configuration(model_url: str, store: str) -> str:
    model = {"provider": "openai", "model": "m"}
    search = {"config": {"url": f"{model_url}/search"}, "allow": {"http": [model_url.removesuffix("/v1")]}}
    sources = {name: f"${{GUESTS}}/{name}.wasm" for name in ("echo", "guardrail", "retrieval")}
    sources |= {"python": built_guest("python", "pipeline.py"), "js": built_guest("js", "pipeline.js")}
    targets = {"agent": "agent://plain", "tools": "agent://tools", "queued": "seda://queue"}
    targets |= {name: f"wasm://{name}" for name in sources}
    workflows = [workflow(f"agui://127.0.0.1:${{PORT}}/{path}", {"target": it}) for path, it in targets.items()]
    workflows += [workflow(uri, {"target": "agent://plain"}) for uri in ("seda://queue", "a2ui://127.0.0.1:${PORT}/ui")]
    workflows += [workflow(uri, {"transform": {"starlang": text}}) for uri, text in TRANSFORMS.items()]
    echo = {"target": "wasm://echo", "description": "Repeats"}
    pipelines = [{"id": name, "source": source, "model": model, **search} for name, source in sources.items()]
    agents = [{"id": "plain", "model": model}, {"id": "tools", "model": model, "tools": [echo]}]
    return json.dumps({"agents": agents, "pipelines": pipelines, "workflows": workflows, "sessions": {"store": store}})


def measure(server: Server, case: Case, size: int) -> tuple[float, float]:
    """Median milliseconds of CPU, and the most MiB that the host had resident."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def call(request: Request) -> None:
        body = request.body.replace("%ID%", str(uuid.uuid4())).encode()
        connection.request(request.method, request.path, body or None, {"Content-Type": "application/json"})
        response = connection.getresponse()
        reply = response.read()
        if response.status >= 300 or request.last.encode() not in reply or b"RUN_ERROR" in reply[-500:]:
            sys.exit(f"{case.name} at {size}: {response.status} {reply[-300:]!r}")

    times = []
    server.peak_kib()
    for _ in range(REPEATS):
        request = case.request(size, call)
        before = server.cpu_seconds()
        call(request)
        times.append((server.cpu_seconds() - before) * 1000)
    return statistics.median(times), server.peak_kib() / 1024


def row(name: str, size: int, measure_at: Callable[[int], tuple[float, float]]) -> list[str]:
    (usual, usual_peak), (large, large_peak) = measure_at(size), measure_at(size * 10)
    print(name, file=sys.stderr)
    peaks = f"{usual_peak:.0f} and {large_peak:.0f}"
    return [name, f"{size:,}", f"{usual:,.1f}", f"{large:,.1f}", f"{large / usual:.1f}", peaks]


def start_with_workflows(count: int, model_url: str) -> tuple[float, float]:
    choice = {"choice": [{"when": "size(payload) > 3", "steps": [{"target": "agent://a"}]}]}
    workflows = [workflow(f"agui://127.0.0.1:${{PORT}}/w{n}", choice) for n in range(count)]
    config = {"agents": [{"id": "a", "model": {"provider": "openai", "model": "m"}}], "workflows": workflows}
    with servers.host(json.dumps(config), model_url) as server:
        return server.cpu_seconds() * 1000, server.peak_kib() / 1024


def deploy_pipelines(count: int, model_url: str) -> tuple[float, float]:
    pipelines = [{"id": f"p{n}", "source": f"p{n}"} for n in range(count)]
    config = {"pipelines": pipelines, "workflows": [workflow("agui://127.0.0.1:${PORT}/", {"target": "wasm://p0"})]}
    with servers.host(json.dumps(config), model_url) as server:
        time.sleep(0.1)
        before = server.cpu_seconds()
        for n in range(count):
            deploy = [HOST, "deploy", TARGET / "guests/echo.wasm", "--name", f"p{n}", "--data-dir", server.folder]
            subprocess.run(list(map(str, deploy)), check=True, capture_output=True)
        return (server.cpu_seconds() - before) * 1000, server.peak_kib() / 1024


@contextmanager
def redis() -> Iterator[str]:
    port = servers.free_port()
    with servers.running(
        ["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], port, servers.LOAD_CORE
    ):
        yield f"redis://127.0.0.1:{port}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--redis", action="store_true", help="keep threads in Redis rather than SQLite")
    parser.add_argument("--only", default="", help="run the cases whose name has this text")
    options = parser.parse_args()
    with ExitStack() as stack:
        model = stack.enter_context(servers.scripted_model())
        config = configuration(model, stack.enter_context(redis()) if options.redis else "sqlite")
        servers.prepare_this_process()

        def on_new_host(case: Case) -> Callable[[int], tuple[float, float]]:
            def measure_at(size: int) -> tuple[float, float]:
                with servers.host(config, model) as server:
                    return measure(server, case, size)

            return measure_at

        measures = [(case.name, case.size, on_new_host(case)) for case in CASES]
        measures.append(("Start-up, workflows", 100, lambda n: start_with_workflows(n, model)))
        measures.append(("Deploying, pipelines", 20, lambda n: deploy_pipelines(n, model)))
        table = [row(*each) for each in measures if options.only in each[0]]
    head = ["Case", "Usual size", "CPU, ms", "At ten times", "Growth", "Peak MiB at each"]
    print_table("The host's CPU for one call", head, table)


if __name__ == "__main__":
    main()
