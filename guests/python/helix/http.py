"""Requests to the origins in `allow.http`. The host adds their secrets, and follows no redirects."""

import json as _json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlencode

from . import _wire
from ._host import host, start


@dataclass
class Request:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


@dataclass
class Response:
    status: int
    body: bytes = b""
    #: With names in lower case. The values of a repeated header are joined by commas.
    headers: dict[str, str] = field(default_factory=dict)

    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return _json.loads(self.body)

    def raise_for_status(self) -> Self:
        """Raises an `OSError` for any status but 2xx."""
        if not 200 <= self.status < 300:
            raise OSError(f"an HTTP request got the status {self.status}")
        return self


async def request(
    method: str,
    url: str,
    *,
    query: Mapping[str, str | int] | None = None,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    json: Any = None,
) -> Response:
    """Waits for a whole response. Raises a `denied` `helix.Error` for an origin that is not granted, and an `OSError`
    if the request fails."""
    all_headers = {_wire.text(name).lower(): _wire.text(value) for name, value in (headers or {}).items()}
    if query:
        url += ("&" if "?" in url else "?") + urlencode(query)
    if json is not None:
        if body is not None:
            raise TypeError("a request takes `body` or `json`, not both")
        body = _wire.dumps(json).encode()
        all_headers.setdefault("content-type", "application/json")
    content = None if body is None else _wire.binary(body)
    response: Response = await start(host.send(Request(_wire.text(method), _wire.text(url), all_headers, content)))
    return response
