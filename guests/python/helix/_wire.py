"""Converts to and from the generated types. Checks all on the way out, since a wrong type there is a trap."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _types as types
from ._host import host


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    # Joins the halves of a surrogate pair, and replaces one that is alone.
    return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def u32(value: object) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**32:
        raise TypeError(f"expected a whole number from 0 to 2**32 - 1, not {value!r}")
    return value


def binary(value: bytes) -> bytes:
    # `bytes(5)` would make five zeros.
    return bytes(memoryview(value))


def dumps(value: object) -> str:
    return text(json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")))


class Codec(NamedTuple):
    lower: Callable[[Any], Any]
    lift: Callable[[Any], Any] = lambda value: value


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda value: None if value is None else codec.lower(value),
        lambda value: None if value is None else codec.lift(value),
    )


def many(codec: Codec) -> Codec:
    def lower(values: Any) -> list[Any]:
        if isinstance(values, str | Mapping):
            raise TypeError(f"expected a list, not {type(values).__name__}")
        return [codec.lower(value) for value in values]

    return Codec(lower, lambda values: [codec.lift(value) for value in values])


def _lower_field(kind: type, value: object, name: str, codec: Codec) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"expected a helix.{kind.__name__}, not {type(value).__name__}")
    try:
        return codec.lower(getattr(value, name))
    except TypeError as error:
        raise TypeError(f"{kind.__name__}.{name}: {error}") from None


def record(kind: type, generated: Callable[[], Any], /, **fields: Codec) -> Codec:
    """A dataclass that is a record with the same fields."""
    return Codec(
        lambda value: generated()(**{name: _lower_field(kind, value, name, codec) for name, codec in fields.items()}),
        lambda value: kind(**{name: codec.lift(getattr(value, name)) for name, codec in fields.items()}),
    )


def single(kind: type, field: str, codec: Codec) -> Codec:
    """A dataclass that is just its one field."""
    return Codec(lambda value: _lower_field(kind, value, field, codec), lambda value: kind(codec.lift(value)))


def pair(kind: type, codec: Codec) -> Codec:
    """A dataclass that is a tuple of a name and a value."""
    return Codec(
        lambda item: (_lower_field(kind, item, "name", TEXT), _lower_field(kind, item, "value", codec)),
        lambda item: kind(item[0], codec.lift(item[1])),
    )


def variant(name: str, /, **cases: tuple[type, Codec]) -> Codec:
    """A union whose members are told apart by their type."""

    def lower(value: object) -> Any:
        for case, (kind, codec) in cases.items():
            if isinstance(value, kind):
                return getattr(host.data, f"{name}_{case}")(value=codec.lower(value))
        kinds = ", ".join(kind.__name__ for kind, _ in cases.values())
        raise TypeError(f"expected one of {kinds}, not {type(value).__name__}")

    lifts = {f"{name}_{case}": codec.lift for case, (_, codec) in cases.items()}
    return Codec(lower, lambda value: lifts[type(value).__name__](value.value))


TEXT, U32, JSON = Codec(text), Codec(u32), Codec(dumps, json.loads)

MEDIA = record(types.Media, lambda: host.data.Media, id=U32, media_type=TEXT, name=optional(TEXT), size=U32)
TOOL = record(types.Tool, lambda: host.model.Tool, name=TEXT, description=TEXT, parameters=JSON)
TOOL_CALL = record(
    types.ToolCall, lambda: host.data.ToolCall, id=TEXT, name=TEXT, arguments=TEXT, provider_data=optional(TEXT)
)
TOOL_RESULT = record(types.ToolResult, lambda: host.data.ToolResult, call_id=TEXT, content=TEXT, is_error=Codec(bool))
ASSISTANT = record(types.Assistant, lambda: host.data.AssistantMessage, text=TEXT, tool_calls=many(TOOL_CALL))
INTERRUPT = record(
    types.Interrupt,
    lambda: host.data.Interrupt,
    id=TEXT,
    reason=TEXT,
    message=optional(TEXT),
    tool_call_id=optional(TEXT),
    response_schema=optional(JSON),
    expires_at=optional(TEXT),
)
PARTS = many(variant("Part", Text=(str, TEXT), Media=(types.Media, MEDIA)))
BODY = variant("Body", Text=(str, TEXT), Json=(types.Json, single(types.Json, "value", JSON)), Parts=(list, PARTS))
MESSAGE = variant(
    "Message",
    System=(types.System, single(types.System, "text", TEXT)),
    User=(types.User, single(types.User, "parts", PARTS)),
    Assistant=(types.Assistant, ASSISTANT),
    Tool=(types.ToolResult, TOOL_RESULT),
)
CHUNK = variant(
    "Chunk",
    Text=(str, TEXT),
    Reasoning=(types.Reasoning, single(types.Reasoning, "text", TEXT)),
    Json=(types.Json, single(types.Json, "value", JSON)),
    Media=(types.Media, MEDIA),
    ToolCall=(types.ToolCall, TOOL_CALL),
    ToolResult=(types.ToolResult, TOOL_RESULT),
    State=(types.State, single(types.State, "value", JSON)),
    StatePatch=(types.StatePatch, single(types.StatePatch, "value", JSON)),
    StepStarted=(types.StepStarted, single(types.StepStarted, "name", TEXT)),
    StepFinished=(types.StepFinished, single(types.StepFinished, "name", TEXT)),
    Surface=(types.Surface, single(types.Surface, "value", JSON)),
    A2ui=(types.A2ui, single(types.A2ui, "value", JSON)),
    Interrupt=(types.Interrupt, INTERRUPT),
    SetHeader=(types.SetHeader, pair(types.SetHeader, TEXT)),
    SetProperty=(types.SetProperty, pair(types.SetProperty, JSON)),
    Custom=(types.Custom, pair(types.Custom, JSON)),
)
