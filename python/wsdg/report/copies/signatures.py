"""A perceptual hash of each training picture, by which a model knows a copy without keeping it."""

import os

import numpy as np

from wsdg.report.copies.miniatures import FREQUENCIES, miniatures, spectra
from wsdg.sources import Source

# The share of a new picture's spectrum, by size, whose signs must be a training picture's.
MIN_SHARED = 0.97
_ROWS_PER_BLOCK = 2_048


def signatures(spectrum: np.ndarray) -> np.ndarray:
    """32 bytes for each picture: the signs of its low frequencies."""
    return np.packbits(spectrum.reshape(len(spectrum), -1) > 0, axis=1)


def copies_of_training(
    source: Source, trained: np.ndarray | None, cache: str | os.PathLike[str] | None = None
) -> np.ndarray | None:
    """Whether each item copies a picture whose signature is in `trained`; None if unknowable."""
    if trained is None or source.digests is None:
        return None
    if trained.dtype != np.uint8 or trained.shape[1:] != (FREQUENCIES**2 // 8,):
        raise ValueError("The model's signatures of its training pictures are damaged.")
    spectrum = spectra(miniatures(source, cache)["grey"])
    if not spectrum.any():  # videos
        return None
    return _shared(spectrum, trained) >= MIN_SHARED


def _shared(spectrum: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """Weighing by size discounts the frequencies near 0, whose signs recompression changes."""
    mirrored = spectrum * np.resize(np.array([1, -1], np.float32), FREQUENCIES)
    new = np.stack([spectrum, mirrored], axis=1).reshape(2 * len(spectrum), -1)
    new /= np.abs(new).sum(axis=1, keepdims=True) + 1
    best = np.zeros(len(new), np.float32)
    for start in range(0, len(trained), _ROWS_PER_BLOCK):
        bits = np.unpackbits(trained[start : start + _ROWS_PER_BLOCK], axis=1)
        signs = 2 * bits.T.astype(np.float32) - 1
        for at in range(0, len(new), _ROWS_PER_BLOCK):
            block = slice(at, at + _ROWS_PER_BLOCK)
            best[block] = np.maximum(best[block], (new[block] @ signs).max(axis=1))
    return (1 + best.reshape(-1, 2).max(axis=1)) / 2
