"""Decode JPEG files that need more than Pillow does alone: large progressive ones, unended ones."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

    Opener = Callable[[IO[bytes]], Image]

_END = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # less restart markers, which lie inside scans
_COARSE_COEFFICIENTS = 6  # In zigzag order, these hold all that shows at a quarter of the size.
# Up to this quantisation step, the last bits of a coefficient move a pixel by a level or two.
_FINE_STEP = 8


def load_jpeg(picture: Any, file: IO[bytes], at_least: int | None, opener: Opener) -> Image:
    """Decode `picture`, opened from `file`, at the least size whose sides reach `at_least`."""
    is_progressive = bool(picture.info.get("progressive"))
    if is_progressive and at_least and min(picture.size) >= 4 * at_least:
        steps = picture.quantization.get(0, ())
        if len(steps) > 1 and steps[1] <= _FINE_STEP and (coarse := _coarse_scans(_all(file))):
            return _loaded(opener(io.BytesIO(coarse)), at_least)
    try:
        return _loaded(picture, at_least)
    except OSError:
        if not _is_whole(data := _all(file).removesuffix(_END[:1]), is_progressive, opener):
            raise
        return _loaded(opener(io.BytesIO(data + _END)), at_least)


def _coarse_scans(data: bytes) -> bytes | None:
    """A progressive file less its scans of fine detail, which take most of the time to decode.

    None if it does not reach its end marker.
    """
    kept, start = [data[:2]], 2
    while not data.startswith(_END, start):
        header_end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if not (following := _MARKER.search(data, max(header_end, start + 4))):
            return None
        first, _, bits = data[header_end - 3 : header_end]  # if this is a scan's header
        is_fine = first >= _COARSE_COEFFICIENTS or (first > 0 and bits >> 4)  # or a refinement
        if data[start + 1] != _START_OF_SCAN or not is_fine:
            kept.append(data[start : following.start()])
        start = following.start()
    return b"".join([*kept, _END])


def _is_whole(data: bytes, is_progressive: bool, opener: Opener) -> bool:
    """Whether a file without an end marker has all its pixels.

    The decoder reads a few bytes ahead, so some are added. A progressive file also needs the end
    marker, which hides a cut. There, the added bytes change the pixels only if some were missing.
    """
    ends = [filler * 64 + _END for filler in (b"\0", b"U")] if is_progressive else [bytes(8)]
    with suppress(OSError):
        return len({hash(opener(io.BytesIO(data + end)).tobytes()) for end in ends}) == 1
    return False


def _all(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _loaded(picture: Image, at_least: int | None) -> Image:
    if at_least:
        picture.draft(None, (at_least, at_least))
    picture.load()
    return picture
