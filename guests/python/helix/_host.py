"""The host's interfaces, in the shape that componentize-py generates. `_component` or `testing` fills them in."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from types import SimpleNamespace
from typing import Any, TypeVar

from ._types import Error

T = TypeVar("T")


class Imports(SimpleNamespace):
    """Has an attribute for each interface, and these."""

    spawn: Callable[[Coroutine[Any, Any, None]], object]
    #: What an import raises when it returns a `failure`.
    Err: type[Exception]


host = Imports()


def start(call: Awaitable[T]) -> asyncio.Future[T]:
    """Runs a host call to its end, even if its future is cancelled: componentize-py traps on a cancelled call."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    async def finish() -> None:
        try:
            value = await call
        except Exception as error:
            if not future.cancelled():
                future.set_exception(error_of(vars(error)["value"]) if isinstance(error, host.Err) else error)
        else:
            if not future.cancelled():
                future.set_result(value)

    host.spawn(finish())
    return future


def error_of(failure: Any) -> Error:
    return Error(failure.message, failure.code)
