"""Workflows, agents and other pipelines. Needs `allow.routes`."""

from collections.abc import Mapping

from . import _wire
from ._host import host
from ._reply import Reply
from ._types import Body


def call(
    target: str,
    body: Body | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    with_transcript: bool | None = None,
) -> Reply:
    """Starts a call to a target such as `agent://helper`.

    Without a `body`, the target gets this exchange's, and the conversation. With one, the conversation is left out
    unless `with_transcript` asks for it.
    """
    request = host.routes.Request(
        target=_wire.text(target),
        body=_wire.optional(_wire.BODY).lower(body),
        headers=[(_wire.text(name), _wire.text(value)) for name, value in (headers or {}).items()],
        with_transcript=body is None if with_transcript is None else bool(with_transcript),
    )
    return Reply(host.routes.call(request))
