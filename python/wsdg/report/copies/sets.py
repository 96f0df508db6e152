"""Sort a source's items into sets of copies."""

import hashlib
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from wsdg.report.copies.alignment import agreement
from wsdg.report.copies.miniatures import miniatures, spectra
from wsdg.report.copies.signatures import signatures
from wsdg.report.similarity import coordinates, nearest
from wsdg.sources import Source
from wsdg.sources.contents import row_contents

# How well the detail of two copies agrees. Plain pictures, such as digits or icons, agree by
# chance and chain into large sets, so a set of more than LARGE_SET files must pass the next test.
MIN_AGREEMENT = (0.94, 0.99, 0.999)
LARGE_SET = 6
# Copies must also fall short of full agreement this many times less than either's best non-copy.
MARGIN = 8
NEIGHBOURS = 2
_OUTLINE_FREQUENCIES = 8

# Where a table's rows repeat this often on average, they are equal for want of other values.
CHANCE_REPEATS = 5


class Likeness(NamedTuple):
    """Which of a source's items look alike, and which are copies."""

    points: np.ndarray
    """Each item's `coordinates`."""
    first: np.ndarray
    """For each row, the first row of its set of copies: itself, if it has no copy above it."""
    signatures: np.ndarray | None
    """Of pictures only: what a model keeps, for `copies_of_training`."""

    def has_copy(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Whether each of `rows` has a copy `among` other rows."""
        return np.isin(self.first[rows], self.first[among])


def compare(source: Source, cache: str | os.PathLike[str] | None = None) -> Likeness:
    """Find equal rows, equal files, and pictures that were resized, mirrored or lightly cropped."""
    points = coordinates(source)
    if source.digests is None:
        first = _first_alike(hashlib.sha256(row).digest() for row in row_contents(source))
        by_chance = CHANCE_REPEATS * len(np.unique(first)) <= len(first)
        return Likeness(points, np.arange(len(first)) if by_chance else first, None)
    distinct, content = np.unique(_first_alike(source.digests), return_inverse=True)
    small = miniatures(source, cache)[distinct]
    spectrum = spectra(small["grey"])
    pairs = _candidates(points[distinct], spectrum)
    sets = _sets(len(distinct), pairs, agreement(small, pairs))
    pictured = spectrum[spectrum.any(axis=(1, 2))]
    first = _first_alike(sets[content].tolist())
    return Likeness(points, first, signatures(pictured) if len(pictured) else None)


def _candidates(points: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
    """Neighbours by features, which outlast a crop, and by outline, which outlasts blur."""
    outline = np.abs(spectrum[:, :_OUTLINE_FREQUENCIES, :_OUTLINE_FREQUENCIES])  # mirrored or not
    spaces = points, normalize(outline.reshape(len(points), -1))
    others = np.hstack([nearest(space, NEIGHBOURS) for space in spaces])
    rows = np.arange(len(points))[:, None]
    codes = np.unique(np.minimum(rows, others) * len(points) + np.maximum(rows, others))
    return np.column_stack(np.divmod(codes, len(points)))


def _sets(n: int, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    rival = np.zeros(n)
    np.maximum.at(rival, pairs, np.where(scores < MIN_AGREEMENT[0], scores, 0)[:, None])
    scores = np.where(MARGIN * (1 - scores) <= 1 - rival[pairs].max(axis=1), scores, 0)
    doubted = np.ones(n, bool)
    for least in MIN_AGREEMENT:
        linked = (scores >= least) | ~doubted[pairs[:, 0]]
        pairs, scores = pairs[linked], scores[linked]
        graph = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n, n))
        sets = connected_components(graph, directed=False)[1]
        doubted = np.bincount(sets)[sets] > LARGE_SET
    return sets


def _first_alike(keys: Iterable[Any]) -> np.ndarray:
    seen: dict[Any, int] = {}
    return np.fromiter((seen.setdefault(key, row) for row, key in enumerate(keys)), np.intp)
