"""What a pipeline is called with."""

import json
from dataclasses import dataclass, field
from typing import Any

from . import _wire
from ._types import Body, Error, Json, Media


@dataclass
class Caller:
    """As verified by the route's `auth:`."""

    subject: str
    claims: dict[str, Any] = field(default_factory=dict)


@dataclass
class Exchange:
    """One call to a pipeline."""

    #: The user's message, the previous step's output, a UI action or a tool's arguments.
    body: Body
    #: Such as `HelixAGUIThreadID`.
    headers: dict[str, str] = field(default_factory=dict)
    #: Such as `helix.agui.context`.
    properties: dict[str, Any] = field(default_factory=dict)
    caller: Caller | None = None
    #: This pipeline's `config:` in the YAML.
    config: Any = field(default_factory=dict)

    @property
    def text(self) -> str:
        """Text as it is, JSON as its text, and of several parts the text ones, joined by a blank line."""
        if isinstance(self.body, list):
            return "\n\n".join(part for part in self.body if isinstance(part, str))
        return _wire.dumps(self.body.value) if isinstance(self.body, Json) else self.body

    @property
    def json(self) -> Any:
        """The body as JSON, such as a tool's arguments. Anything else is a `bad_request`."""
        try:
            return self.body.value if isinstance(self.body, Json) else json.loads(self.text)
        except ValueError as why:
            raise Error(f"The body is not the JSON expected: {why}.", "bad_request") from why

    @property
    def media(self) -> list[Media]:
        """The images and other files in the body."""
        return [part for part in self.body if isinstance(part, Media)] if isinstance(self.body, list) else []


def lift(exchange: Any) -> Exchange:
    caller = exchange.caller
    return Exchange(
        _wire.BODY.lift(exchange.body),
        dict(exchange.headers),
        {name: json.loads(value) for name, value in exchange.properties},
        caller and Caller(caller.subject, json.loads(caller.claims)),
        json.loads(exchange.config),
    )
