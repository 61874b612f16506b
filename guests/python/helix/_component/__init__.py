"""Connects a pipeline to the bindings that componentize-py generates. Works only inside a component."""

import logging
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from .. import _exchange, _pipeline, _wire
from .._host import host
from . import loop


class HostLog(logging.Handler):
    """Sends `logging` to the host's log, with its levels."""

    def emit(self, record: logging.LogRecord) -> None:
        levels = host.log.Level
        at_least = {logging.ERROR: levels.ERROR, logging.WARNING: levels.WARN, logging.INFO: levels.INFO}
        level = next((level for least, level in at_least.items() if record.levelno >= least), levels.DEBUG)
        host.log.write(level, _wire.text(self.format(record)))


def export(module: ModuleType) -> type:
    """The class that implements the world with the pipeline in `module`."""
    pipelines = [value for value in vars(module).values() if isinstance(value, _pipeline.Pipeline)]
    if len(pipelines) != 1:
        raise SystemExit(f"pipeline.py needs one function under @helix.pipeline, and has {len(pipelines)}")
    [pipeline] = pipelines
    world = import_module("wit_world")
    _connect()

    class WitWorld:
        async def run(self, exchange: Any) -> Any:
            writer, reader = world.data_chunk_stream()

            async def write(batch: list[Any]) -> bool:
                await writer.write_all(batch)
                return not writer.reader_dropped

            async def drive() -> None:
                with writer:
                    await _pipeline.drive(lambda: pipeline(_exchange.lift(exchange)), write)

            host.spawn(drive())
            return reader

        def describe(self) -> Any:
            if pipeline.description is None:
                return None
            return host.data.ToolDescription(_wire.text(pipeline.description), _wire.dumps(pipeline.parameters))

    # The generated class holds what the runtime calls.
    return type("WitWorld", (WitWorld, world.WitWorld), {})


def _connect() -> None:
    optional = [name for name in ("model", "tools", "routes") if f"helix.{name}" in sys.modules]
    for name in ("data", "files", "log", "monotonic_clock", "session", "transcript", *optional):
        setattr(host, name, import_module(f"wit_world.imports.{name}"))
    if "helix.http" in sys.modules:
        host.send = import_module(".http", __name__).send
    host.spawn = import_module("componentize_py_async_support").spawn
    host.Err = import_module("componentize_py_types").Err
    loop.complete()
    logging.basicConfig(handlers=[HostLog()], level=logging.INFO, format="%(message)s")
    # A component keeps only the modules that were loaded when it was built, and `_wire.text` needs this one.
    import_module("encodings.utf_16")
