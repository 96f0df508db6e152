"""Each picture reduced to a square of 32 pixels, which resizing and recompression leave alone."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy.fft import dct

from wsdg.ahead import map_ahead
from wsdg.embedding.cache import Cache, default_folder
from wsdg.sources import Source
from wsdg.sources.media import is_video, open_picture

SIDE = 32
_COLOUR_SIDE = 4
MINIATURE = np.dtype(
    [("grey", "u1", (SIDE, SIDE)), ("colour", "u1", (2, _COLOUR_SIDE, _COLOUR_SIDE))]
)
FREQUENCIES = 16
_FILES_PER_TASK = 64
_ROWS_PER_BLOCK = 4_096


def miniatures(source: Source, cache: str | os.PathLike[str] | None = None) -> np.ndarray:
    """A MINIATURE for each of an embedded source's files. That of a video is blank."""
    assert source.paths is not None and source.digests is not None
    store = Cache(default_folder() if cache is None else Path(cache), "miniatures-1", "u1")
    keys = list(map(bytes.fromhex, source.digests))
    paths = dict(zip(keys, source.paths, strict=True))
    known = dict(store.get(list(paths)))
    missing = [key for key in paths if key not in known and not is_video(paths[key])]

    def reduce(some: list[bytes]) -> list[tuple[bytes, np.ndarray]]:
        return [(key, small) for key in some if (small := _miniature(paths[key])) is not None]

    tasks = [missing[at : at + _FILES_PER_TASK] for at in range(0, len(missing), _FILES_PER_TASK)]
    threads = os.cpu_count() or 1
    for reduced in map_ahead(reduce, tasks, threads, 2 * threads):
        store.put(reduced)
        known.update(reduced)
    blank = np.zeros(MINIATURE.itemsize, np.uint8)
    return np.array([known.get(key, blank) for key in keys]).view(MINIATURE)[:, 0]


def spectra(grey: np.ndarray) -> np.ndarray:
    """The low cosine frequencies of each miniature, weighted so that all count about equally.

    Mirroring a picture turns the sign of the odd columns.
    """
    basis = dct(np.eye(SIDE, dtype=np.float32), norm="ortho", axis=0)[:FREQUENCIES]
    frequency = np.arange(FREQUENCIES, dtype=np.float32)
    blocks = np.array_split(grey, 1 + len(grey) // _ROWS_PER_BLOCK)
    levels = np.concatenate([basis @ block.astype(np.float32) @ basis.T for block in blocks])
    return levels.round(1) * np.hypot(frequency, frequency[:, None])  # a blank one is all zeros


def _miniature(path: Any) -> np.ndarray | None:
    from PIL.Image import Resampling

    try:
        picture = open_picture(path, at_least=2 * SIDE)
    except (ValueError, OSError):  # changed since it was embedded: no reason to lose the fit
        return None
    grey, *colour = picture.resize((SIDE, SIDE), Resampling.BILINEAR).convert("YCbCr").split()
    planes = [grey, *(plane.reduce(SIDE // _COLOUR_SIDE) for plane in colour)]
    return np.frombuffer(b"".join(plane.tobytes() for plane in planes), np.uint8)
