"""`helix.session.state`: one JSON value that lasts from call to call in a thread or session."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from . import _wire
from ._host import host, start

T = TypeVar("T")


async def get() -> Any:
    """The state as it is now, or None."""
    return json.loads(await start(host.session.get()))


async def update(change: Callable[[Any], T]) -> T:
    """Stores and gives `change(state)`. If another call changes the state first, `change` runs again on the newer
    value, so no update is lost."""
    while True:
        before = await start(host.session.get())
        after = change(json.loads(before))
        if await start(host.session.compare_and_set(before, _wire.dumps(after))):
            return after
