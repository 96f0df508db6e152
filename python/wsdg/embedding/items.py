"""Embed a few pictures at once, for a program that predicts as they come."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wsdg.embedding.encoder import kept_encoder
from wsdg.embedding.record import VIDEO_FRAMES, EncoderLike, Record
from wsdg.embedding.runtime import usable_cores
from wsdg.sources import media

if TYPE_CHECKING:
    from PIL.Image import Image

_ITEMS_FOR_STREAMS = 64  # Fewer would not repay compiling the networks again.


def embed_items(items: Iterable[Any], record: EncoderLike) -> np.ndarray:
    """Return a row of features for each path, picture file's bytes or PIL image.

    The encoder stays loaded between calls, and the cache is not used. An item that cannot be read
    raises ValueError.
    """
    items = list(items)
    if not items:
        raise ValueError("There are no items to embed.")
    streams = usable_cores() if len(items) >= _ITEMS_FOR_STREAMS else 1
    encoder = kept_encoder(Record.of(record), streams)

    def decode(number: int) -> Sequence[Image]:
        item = items[number]
        path = Path(item) if isinstance(item, str | os.PathLike) else item
        is_file = hasattr(path, "read_bytes")
        try:
            if is_file:
                return media.open_frames(path, VIDEO_FRAMES, encoder.decoded_side)
            return [media.as_picture(item, encoder.decoded_side)]
        except ValueError as error:
            which = path if is_file else f"item {number}"
            raise ValueError(f"Cannot read {which}: {error}.") from error

    return np.stack([row for batch in encoder.map(decode, range(len(items))) for _, row in batch])
