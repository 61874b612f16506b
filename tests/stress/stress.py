"""Loads a host of its own over loopback, and prints each figure beside its bar.

It needs Linux, 4 GiB of free memory and a hard limit of 20,000 open files.
"""

import argparse
import asyncio
import os
import resource
import sys
import tempfile
from pathlib import Path

import peers
from report import Report
from soak import soak

import guests
from host import Build

LOADS = {load.__name__: load for load in [*guests.LOADS, *peers.LOADS]}


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of helix-wasm-host")
    parser.add_argument("guest", type=Path, help="misbehave.wasm")
    parser.add_argument("--only", nargs="+", choices=LOADS, default=LOADS, help="run just these loads")
    parser.add_argument("--soak", type=int, metavar="RUNS", help="make this many mixed runs, in place of the loads")
    arguments = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    report = Report()
    with tempfile.TemporaryDirectory() as cache:
        build = Build(
            arguments.binary.resolve(), arguments.guest.resolve(), Path(os.environ.get("HELIX_CACHE_DIR", cache))
        )
        if arguments.soak:
            await soak(build, report, arguments.soak)
        else:
            for name in arguments.only:
                print(f"{name}: {LOADS[name].__doc__}", flush=True)
                await LOADS[name](build, report)
    print(f"{report.misses} missed")
    return min(report.misses, 1)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
