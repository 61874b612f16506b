"""Requests over `wasi:http` 0.3."""

from importlib import import_module
from typing import Any
from urllib.parse import quote, urlsplit

from .._host import host
from .._types import Error
from ..http import Request, Response

world = import_module("wit_world")
client = import_module("wit_world.imports.client")
types = import_module("wit_world.imports.types")
Ok = import_module("componentize_py_types").Ok

#: As much as the host hands over at once.
READ_BYTES = 64 * 1024


async def send(request: Request) -> Response:
    try:
        return await _receive(await client.send(_outgoing(request)))
    except host.Err as error:
        code = vars(error)["value"]
    if isinstance(code, types.ErrorCode_HttpRequestDenied | types.ErrorCode_DestinationIpProhibited):
        raise Error("The pipeline may not call that address. The host's log says what to grant.", "denied")
    raise OSError(f"an HTTP request failed: {code or 'its method or URL is not valid'}")


def _outgoing(request: Request) -> Any:
    url = urlsplit(request.url)
    if url.scheme not in ("http", "https"):
        raise ValueError("a request's URL must begin with https:// or http://")
    headers, contents = request.headers, None
    if request.body is not None:
        headers = headers | {"content-length": str(len(request.body))}
        writer, contents = world.byte_stream()
        host.spawn(_write(writer, request.body))
    fields = types.Fields.from_list([(name, value.encode()) for name, value in headers.items()])
    trailers = _resolved(world.result_option_types_fields_types_error_code_future)
    outgoing, _ = types.Request.new(fields, contents, trailers, None)
    outgoing.set_method(types.Method_Other(request.method.upper()))
    outgoing.set_scheme(types.Scheme_Https() if url.scheme == "https" else types.Scheme_Http())
    outgoing.set_authority(url.netloc)
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    outgoing.set_path_with_query(quote(path, safe="!$%&'()*+,/:;=?@[]"))
    return outgoing


async def _receive(response: Any) -> Response:
    status = response.get_status_code()
    values: dict[str, list[str]] = {}
    for name, value in response.get_headers().copy_all():
        values.setdefault(name.lower(), []).append(value.decode(errors="replace"))
    reader, end = types.Response.consume_body(response, _resolved(world.result_unit_types_error_code_future))
    body = bytearray()
    while not reader.writer_dropped:
        body += await reader.read(READ_BYTES)
    if isinstance(result := await end.read(), host.Err):
        raise result
    return Response(status, bytes(body), {name: ", ".join(repeated) for name, repeated in values.items()})


async def _write(writer: Any, body: bytes) -> None:
    with writer:
        for start in range(0, len(body), READ_BYTES):
            await writer.write_all(body[start : start + READ_BYTES])


def _resolved(new_future: Any) -> Any:
    writer, reader = new_future(lambda: Ok(None))
    host.spawn(writer.write(Ok(None)))
    return reader
