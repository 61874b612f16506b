"""The bytes behind a `Media`."""

from . import _wire
from ._host import host
from ._types import Media


def read(media: Media, offset: int = 0, length: int | None = None) -> bytes:
    """The whole file, or up to `length` bytes from `offset`."""
    length = media.size if length is None else length
    return bytes(host.files.read(_wire.u32(media.id), _wire.u32(offset), _wire.u32(length)))


def create(media_type: str, content: bytes, name: str | None = None) -> Media:
    """Makes a file of up to 1 MiB, to show a model or hand to the next step."""
    created = host.files.create(_wire.text(media_type), _wire.optional(_wire.TEXT).lower(name), _wire.binary(content))
    media: Media = _wire.MEDIA.lift(created)
    return media
