"""Adds what componentize-py's event loop lacks, so that `asyncio.sleep`, `wait_for` and `timeout` work."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextvars import Context, copy_context
from typing import Any

from .._host import host

#: The host takes a u64 of nanoseconds, and `asyncio.sleep(math.inf)` is common.
MAX_SECONDS = 365 * 24 * 60 * 60


def complete() -> None:
    loop = asyncio.get_event_loop()

    def call_later(delay: float, callback: Callable[..., object], *args: Any, context: Context | None = None) -> Any:
        handle = asyncio.Handle(callback, args, loop, context)

        async def wait() -> None:
            await host.monotonic_clock.wait_for(int(min(max(delay, 0), MAX_SECONDS) * 1e9))
            if not handle.cancelled():
                handle._run()

        host.spawn(wait())
        return handle

    def call_at(when: float, callback: Callable[..., object], *args: Any, context: Context | None = None) -> Any:
        return call_later(when - time.monotonic(), callback, *args, context=context)

    def call_soon(callback: Callable[..., object], *args: Any, context: Context | None = None) -> Any:
        return type(loop).call_soon(loop, callback, *args, context=context or copy_context())

    def call_exception_handler(context: dict[str, Any]) -> None:
        logging.getLogger("asyncio").error(context.get("message"), exc_info=context.get("exception"))

    vars(loop).update(
        time=time.monotonic,
        call_soon=call_soon,
        call_later=call_later,
        call_at=call_at,
        call_exception_handler=call_exception_handler,
    )
