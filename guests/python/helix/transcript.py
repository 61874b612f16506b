"""The conversation so far."""

from . import _wire
from ._host import host
from ._types import Message


def messages() -> list[Message]:
    """A copy of the conversation, oldest first. `model.chat` uses it without one."""
    return [_wire.MESSAGE.lift(message) for message in host.transcript.messages()]
