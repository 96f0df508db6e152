"""Open the HEIC pictures that phones take."""

from __future__ import annotations

import io
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
# An entry in the list of items: its size, version, flags, id and protection. Its texts follow.
_ITEM_INFO = re.compile(rb"(\0...)infe(?:[\x00-\x02].{7}|\x03.{9})", re.DOTALL)


def is_heif(start: bytes) -> bool:
    return start[4:8] == b"ftyp" and start[8:12] in _BRANDS


def open_heif(data: bytes) -> Image:
    from pi_heif import HeifImageFile  # Registering it would change Pillow for the whole process.

    try:
        # pi-heif 1.4 crashes the interpreter on an item's type that is not UTF-8.
        for item in _ITEM_INFO.finditer(data):
            texts = data[item.end() : item.start() + int.from_bytes(item[1])]
            texts[:4].decode()
            texts.decode()
        return HeifImageFile(io.BytesIO(data))
    except (SyntaxError, UnicodeError) as error:
        raise ValueError("a HEIC picture that is damaged or cut short") from error
