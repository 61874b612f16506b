"""What goes into a pipeline and comes out. A field typed `Any` holds what `json.dumps` accepts."""

from dataclasses import dataclass, field
from typing import Any


class Error(Exception):
    """An error for the client to read. Any other exception is logged, and the client told only that the run failed."""

    def __init__(self, message: str, code: str = "pipeline_error") -> None:
        super().__init__(message)
        self.message = message
        self.code = code


@dataclass
class Reasoning:
    """Text that clients show apart from the answer."""

    text: str


@dataclass
class Json:
    """A whole JSON body."""

    value: Any


@dataclass
class Media:
    """A file whose bytes stay in the host: see `files`. Yield it to hand it to the next step."""

    id: int
    media_type: str
    name: str | None
    size: int


@dataclass
class ToolCall:
    """One that gets no result in this run is left for the front end. `arguments` is text, as the model wrote it."""

    id: str
    name: str
    arguments: str
    provider_data: str | None = None


@dataclass
class ToolResult:
    call_id: str
    content: str
    is_error: bool = False


@dataclass
class State:
    """Replaces the state shared with the front end."""

    value: Any


@dataclass
class StatePatch:
    """Changes that state by an RFC 6902 patch."""

    value: Any


@dataclass
class StepStarted:
    name: str


@dataclass
class StepFinished:
    name: str


@dataclass
class Surface:
    """A user interface, `{"id"?, "components", "data"?}`, drawn in the A2UI version that the client speaks."""

    value: Any


@dataclass
class A2ui:
    """A list of A2UI messages, sent as they are."""

    value: Any


@dataclass
class Interrupt:
    """A question that ends the run. The answer comes with the next one, in the property `helix.resume`."""

    id: str
    reason: str
    message: str | None = None
    tool_call_id: str | None = None
    response_schema: Any = None
    expires_at: str | None = None


@dataclass
class SetHeader:
    """For later steps."""

    name: str
    value: str


@dataclass
class SetProperty:
    """For later steps."""

    name: str
    value: Any


@dataclass
class Custom:
    """An event of your own, for the front end."""

    name: str
    value: Any


@dataclass
class System:
    text: str


@dataclass
class User:
    parts: list[str | Media]


@dataclass
class Assistant:
    text: str
    tool_calls: list[ToolCall] = field(default_factory=list)


@dataclass
class Tool:
    """What a model is told about a tool. `parameters` is a JSON Schema for an object."""

    name: str
    description: str
    parameters: Any


Chunk = (
    str
    | Reasoning
    | Json
    | Media
    | ToolCall
    | ToolResult
    | State
    | StatePatch
    | StepStarted
    | StepFinished
    | Surface
    | A2ui
    | Interrupt
    | SetHeader
    | SetProperty
    | Custom
)
Message = System | User | Assistant | ToolResult
Body = str | Json | list[str | Media]
