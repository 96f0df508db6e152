"""Embed a few pictures at once, for a program that predicts as they come."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.embedding.encoder import kept_encoder, streams_for
from wsdg.embedding.record import VIDEO_FRAMES, EncoderLike, Record
from wsdg.sources import media
from wsdg.sources.members import Member


def embed_items(items: Iterable[Any], record: EncoderLike) -> np.ndarray:
    """Return a row of features for each path, picture's bytes or open file, or PIL image.

    The encoder stays loaded between calls, and no features are cached. An item that cannot be read
    raises ValueError.
    """
    from PIL.Image import Image

    items = list(items)
    if not items:
        raise ValueError("There are no items to embed.")
    encoder = kept_encoder(Record.of(record), streams_for(len(items)))

    def decode(number: int) -> Sequence[Image]:
        item = items[number]
        path = Path(item) if isinstance(item, str | os.PathLike) else item
        is_file = isinstance(path, Path | Member)
        try:
            if not is_file and hasattr(item, "read"):  # an open file, such as an upload
                item = item.read()
            if not (is_file or isinstance(item, bytes | bytearray | memoryview | Image)):
                raise ValueError(f"a {type(item).__name__} is not a path, bytes or a Pillow image")
            if is_file:
                return media.open_frames(path, VIDEO_FRAMES, encoder.decoded_side)
            return [media.as_picture(item, encoder.decoded_side)]
        except ValueError as error:
            which = path if is_file else f"item {number}"
            raise ValueError(f"Cannot read {which}: {error}.") from error

    return np.stack([row for batch in encoder.map(decode, range(len(items))) for _, row in batch])
