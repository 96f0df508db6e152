"""Bring a decoded picture's levels and colours to 8-bit sRGB."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

_DEPTHS = (8, 10, 12, 14, 16)  # Cameras and scanners put any of these in a 16-bit file.
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def in_rgb(picture: Image) -> Image:
    """Return a copy with 8 bits a channel, on white where it is transparent."""
    from PIL import Image

    if picture.mode.startswith("I") or picture.mode == "F":  # convert() would clip these
        picture = Image.fromarray(_in_8_bits(np.asarray(picture)))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    layer = picture if picture.mode == "RGBA" else picture.convert("RGBA")
    page = Image.new("RGB", picture.size, "white")
    page.paste(layer, mask=layer)
    return page


def with_low_bytes(picture: Image, tiles: list[Any], reopen: Callable[[], Any]) -> Image:
    """Of 16-bit colour, Pillow keeps the high bytes. If they are nearly empty, add the low ones.

    `tiles` is the picture's plan for decoding, from before it was loaded.
    """
    from PIL import Image

    layout = tiles[0].args if tiles else None
    layout = str(layout[0] if isinstance(layout, tuple) and layout else layout)
    if layout[:-1] not in ("RGB;16", "RGBA;16") or np.asarray(picture)[..., :3].max() >= 64:
        return picture
    other = layout[:-1] + _OTHER_BYTE[layout[-1]]
    with reopen() as low:
        low.tile = [
            tile._replace(args=(other, *tile.args[1:]) if isinstance(tile.args, tuple) else other)
            for tile in low.tile
        ]
        levels = np.asarray(picture).astype(np.uint16) << 8 | np.asarray(low)
    parts = [_in_8_bits(part) for part in np.split(levels, [3], axis=2) if part.size]
    deep = Image.fromarray(np.dstack(parts))
    deep.info = picture.info
    return deep


def in_srgb(picture: Image, profile: bytes) -> Image | None:
    """Apply a colour profile. Return None if there is no need to, or if it is unusable."""
    transform = _to_srgb(profile, picture.mode)
    return transform and transform.apply(picture)


@lru_cache(maxsize=4)  # A phone gives all its pictures one profile.
def _to_srgb(profile: bytes, mode: str) -> Any:
    from PIL import ImageCms

    with suppress(ImageCms.PyCMSError, OSError):
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not ImageCms.getProfileDescription(embedded).startswith("sRGB"):
            screen = ImageCms.createProfile("sRGB")
            shareable = ImageCms.Flags.NOCACHE  # between threads
            return ImageCms.buildTransform(embedded, screen, mode, "RGB", flags=shareable)
    return None


def _in_8_bits(levels: np.ndarray) -> np.ndarray:
    """Take the usual range that the levels fill. If there is none, stretch them from end to end."""
    is_finite = np.isfinite(levels)
    if not is_finite.any():
        return np.zeros(levels.shape, np.uint8)
    known = levels if is_finite.all() else levels[is_finite]
    low, high = float(known.min()), float(known.max())
    scales = {(1 << depth) - 1: 256 / (1 << depth) for depth in _DEPTHS}
    if levels.dtype.kind == "f":
        scales = {1: 255.0} | scales
    white = next((white for white in scales if high <= white), None)
    if white and low >= 0 and (high > white / 8 or high == low):
        low, scale = 0, scales[white]
    else:
        scale = 255 / ((high - low) or 1)
    with np.errstate(over="ignore", invalid="ignore"):
        shown = (levels.astype(np.float32, copy=False) - low) * scale
    return np.nan_to_num(shown, copy=False).clip(0, 255).astype(np.uint8)
