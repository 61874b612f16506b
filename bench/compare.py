"""The product beside its peers, in one sitting: CPU per run, memory per stream, and delay."""

import argparse
import asyncio
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

import delay
import loads
import servers
from servers import BENCH, Server

AGENT = """
agents: [{ id: helper, type: react, model: { provider: openai, model: m }, tools: [TOOLS] }]
workflows:
  - { id: chat, trigger: { uri: "agui://127.0.0.1:${PORT}/" }, steps: [target: "agent://helper"] }
  - { id: lookup, description: Looks up, trigger: { uri: "direct://lookup" }, steps: [log: { message: called }] }
"""

# name: (tokens, milliseconds between them, connections)
LOADS = {"short": (5, 0, 32), "burst": (1000, 0, 8), "paced": (50, 20, 100)}
WARM_UP_SECONDS = 6

# name: (how to start it, given the model's URL; how many streams to hold open)
SERVERS: dict[str, tuple[Callable[[str], AbstractContextManager[Server]], int]] = {
    "host": (lambda model: servers.host(AGENT.replace("TOOLS", ""), model), 9000),
    "host-with-tools": (lambda model: servers.host(AGENT.replace("TOOLS", 'target: "direct://lookup"'), model), 5000),
    "relay": (lambda model: servers.peer([servers.RELAY], model), 900),
    "node": (lambda model: servers.peer(["node", BENCH / "peers/node.js"], model), 900),
    "copilotkit": (
        lambda model: servers.peer(["node", BENCH / "peers/copilotkit.js"], model, "/copilotkit/agent/default/run"),
        900,
    ),
    "pydantic-ai": (lambda model: servers.peer([sys.executable, BENCH / "peers/pydantic_server.py"], model), 900),
}


def print_table(title: str, head: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    head = list(head)
    lines = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]]
    print(f"\n{title}\n", *lines, sep="\n", flush=True)


def compare_cpu(names: list[str], model: str, rounds: int, seconds: int) -> None:
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    # Each round visits every server, so that a slow minute falls on all of them.
    for done in range(rounds):
        print(f"round {done + 1} of {rounds}", file=sys.stderr)
        for name in names:
            # Started anew, since Node takes twice the CPU for a while after it has sat idle for a minute.
            with SERVERS[name][0](model) as server:
                loads.cpu_per_run(server, loads.chat(5), 32, WARM_UP_SECONDS)
                for load, (tokens, gap, connections) in LOADS.items():
                    samples[name, load].append(loads.cpu_per_run(server, loads.chat(tokens, gap), connections, seconds))
    median = {key: statistics.median(values) for key, values in samples.items()}

    def cell(name: str, load: str) -> str:
        return f"{median[name, load]:,.0f} ({min(samples[name, load]):,.0f} to {max(samples[name, load]):,.0f})"

    rows = ([name, *(cell(name, load) for load in LOADS)] for name in names)
    print_table("CPU per run in µs: median (least to most)", ["Server", *LOADS], rows)
    pairs = [(peer, own) for own in names if own.startswith("host") for peer in names if not peer.startswith("host")]
    rows = ([f"{peer} / {own}", *(f"{median[peer, it] / median[own, it]:.2f}" for it in LOADS)] for peer, own in pairs)
    print_table("Ratios of the medians", ["Servers", *LOADS], rows)


def compare_memory(names: list[str], model: str) -> None:
    rows = []
    for name in names:
        start, streams = SERVERS[name]
        # The model and the kernel are still closing the last server's streams.
        time.sleep(3)
        with start(model) as server:
            loads.first_answer(server)
            first_answer_ms, idle_mib = (time.perf_counter() - server.started) * 1000, server.memory_kib() / 1024
            kib = asyncio.run(loads.kib_per_stream(server, streams))
        rows.append([name, f"{first_answer_ms:,.0f}", f"{idle_mib:.0f}", f"{streams:,}", f"{kib:.1f}"])
    head = ["Server", "Start to first answer, ms", "Idle, MiB", "Open streams", "KiB per stream"]
    print_table("Start-up and memory", head, rows)


def compare_delay(names: list[str]) -> None:
    rows = []
    for name in names:
        percentiles = statistics.quantiles(delay.added_ms(SERVERS[name][0], 2200)[200:], n=100)
        rows.append([name, f"{percentiles[49]:.2f}", f"{percentiles[98]:.2f}"])
    print_table("Milliseconds added before the first token, one run at a time", ["Server", "p50", "p99"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--parts", nargs="+", choices=["cpu", "memory", "delay"], default=["cpu", "memory", "delay"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=12, help="for each sample; Pydantic AI needs about 10")
    options = parser.parse_args()
    servers.prepare_this_process()
    with servers.scripted_model() as model:
        if "cpu" in options.parts:
            compare_cpu(options.servers, model, options.rounds, options.seconds)
        if "delay" in options.parts:
            compare_delay(options.servers)
        if "memory" in options.parts:
            compare_memory(options.servers, model)


if __name__ == "__main__":
    main()
