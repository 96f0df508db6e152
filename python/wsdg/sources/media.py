"""Decode pictures and videos into what a viewer shows."""

from __future__ import annotations

import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from wsdg.sources.colours import in_rgb, in_srgb, with_low_bytes
from wsdg.sources.heif import is_heif, open_heif
from wsdg.sources.jpeg import load_jpeg
from wsdg.sources.members import File, Member, size_of
from wsdg.sources.videos import VIDEO_SUFFIXES, video_frames

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 150_000_000

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".gif", ".webp", ".avif", ".bmp"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".heic", ".heif", ".hif"),
)
MEDIA_SUFFIXES = PICTURE_SUFFIXES + VIDEO_SUFFIXES
# Content decides the format, so those that run other programs, like EPS, must stay off this list.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "PPM")
_ORIENTATION_TAG = 0x0112
_WARNING_FILTERS = threading.Lock()


def is_video(path: File) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_media(path: File) -> bool:
    """Go by the suffix, or else by the header: crawlers save pictures as `image.php` too."""
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with path.open("rb") as file, _open(file):
            return True
    except Exception:
        return False


def open_picture(path: str | os.PathLike[str] | Member, at_least: int | None = None) -> Image:
    """Return a picture, or a video's middle frame, upright and in RGB. See `open_frames`."""
    return open_frames(path if isinstance(path, Member) else Path(path), 1, at_least)[0]


def open_frames(path: File, count: int, at_least: int | None = None) -> list[Image]:
    """Return a picture, or up to `count` evenly spaced frames of a video, upright and in RGB.

    `at_least` allows cheaper decoding at a reduced size, with both sides still that long.
    An unreadable file raises ValueError with the reason.
    """
    with _giving_reasons():
        if size_of(path) == 0:
            raise ValueError("the file is empty")
        if is_video(path):
            return video_frames(path, count, at_least, MAX_PIXELS)
        with path.open("rb") as file:
            return [_decode(file, at_least)]


def as_picture(item: bytes | Image, at_least: int | None = None) -> Image:
    """Return a file's bytes, or a Pillow image, as `open_picture` would. `item` is not changed."""
    with _giving_reasons():
        if isinstance(item, bytes | bytearray | memoryview):
            return _decode(io.BytesIO(item), at_least)
        _check_size(item)
        if not item.width * item.height:
            raise ValueError("it has no pixels")
        return _as_shown(item, at_least)


@contextmanager
def _giving_reasons() -> Iterator[None]:
    from PIL import Image

    try:
        yield
    except ImportError:
        raise
    except Image.DecompressionBombError:
        raise ValueError(f"more than {MAX_PIXELS:,} pixels") from None
    except MemoryError:
        raise ValueError("too large to decode in the memory that is free") from None
    except Exception as error:  # On damaged data, decoders raise nearly every kind of error.
        raise ValueError(getattr(error, "strerror", None) or str(error) or "damaged") from error


def _decode(file: IO[bytes], at_least: int | None) -> Image:
    with _open(file) as picture:
        _check_size(picture)
        if picture.format in ("JPEG", "MPO"):
            return _as_shown(load_jpeg(picture, file, at_least, _open), at_least)
        tiles = list(getattr(picture, "tile", ()))
        picture.load()  # Only decoding finds a file that was cut short.
        return _as_shown(with_low_bytes(picture, tiles, lambda: _open(file)), at_least)


def _check_size(picture: Image) -> None:
    if picture.width * picture.height > MAX_PIXELS:
        raise ValueError(f"more than {MAX_PIXELS:,} pixels")


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence Pillow on odd metadata and on its own pixel limit. Threads share the filters."""
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        yield


def _open(file: IO[bytes]) -> Image:
    from PIL import Image, UnidentifiedImageError

    file.seek(0)
    start = file.read(256)
    Image.init()
    try:
        with _quietly():
            return Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        if not is_heif(start):
            raise ValueError(_what_it_is(start)) from None
    file.seek(0)
    return open_heif(file.read())


def _what_it_is(start: bytes) -> str:
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return "a web page or other markup, not a picture"
    return "not a picture in a known format"


def _as_shown(picture: Image, at_least: int | None) -> Image:
    from PIL.Image import Transpose

    picture.load()
    orientation = None
    with _quietly(), suppress(Exception):  # Viewers show a picture whose EXIF is damaged.
        orientation = int(picture.getexif().get(_ORIENTATION_TAG, 1))
    shown = in_rgb(picture)
    if at_least and min(shown.size) >= 2 * at_least:
        shown = shown.reduce(min(shown.size) // at_least)
    if profile := picture.info.get("icc_profile"):
        shown = in_srgb(picture if picture.mode == "CMYK" else shown, profile) or shown
    # ImageOps.exif_transpose also rewrites the EXIF block, which fails on many a web picture.
    turn = {
        2: Transpose.FLIP_LEFT_RIGHT,
        3: Transpose.ROTATE_180,
        4: Transpose.FLIP_TOP_BOTTOM,
        5: Transpose.TRANSPOSE,
        6: Transpose.ROTATE_270,
        7: Transpose.TRANSVERSE,
        8: Transpose.ROTATE_90,
    }.get(orientation or 1)
    shown.info = {}
    return shown if turn is None else shown.transpose(turn)
