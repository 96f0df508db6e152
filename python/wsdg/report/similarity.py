"""Which items look alike: a few coordinates for each item, and its nearest neighbours in them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from wsdg.sources import Source

DIMENSIONS = 64
SAMPLE_ROWS = 2_000
BLOCK_ROWS = 4_096

# Up to EXACT_ROWS, every pair is compared. Above, only pairs that share a leaf of a random tree.
EXACT_ROWS = 2_048
LEAF_ROWS = 256
TREES = 6


def coordinates(source: Source) -> np.ndarray:
    """Each item's leading principal components. Their mean squared length is about 1."""
    features: Any = source.features
    if sparse.issparse(features):
        features = sparse.csr_array(features)
    n = features.shape[0]
    sample = features[np.sort(np.random.default_rng(0).permutation(n)[:SAMPLE_ROWS])]
    # A table's columns have their own units. Embeddings and word counts are compared by angle.
    by_angle = source.paths is not None or sparse.issparse(features)
    offset, unit = (0, 1) if by_angle else (sample.mean(0, float), sample.std(0, float))

    def comparable(rows: Any) -> Any:
        if by_angle:
            return normalize(rows.astype(np.float32))
        return ((rows - offset) / np.where(unit > 0, unit, np.inf)).astype(np.float32)

    sample = comparable(sample)
    centred = sample if sparse.issparse(sample) else sample - sample.mean(axis=0)
    axes = randomized_svd(centred, min(DIMENSIONS, *sample.shape), n_iter=2, random_state=0)[2].T
    blocks = range(0, n, BLOCK_ROWS)
    points = np.vstack([comparable(features[at : at + BLOCK_ROWS]) @ axes for at in blocks])
    points -= points.mean(axis=0)
    return points / (np.sqrt(np.square(points).sum(axis=1).mean()) or 1)


def nearest(points: np.ndarray, count: int) -> np.ndarray:
    """For each point, up to `count` other points, nearest first. Approximate for many points."""
    n, count = len(points), min(count, len(points) - 1)
    rng = np.random.default_rng(0)
    trees, leaf_rows = (1, n) if n <= EXACT_ROWS else (TREES, LEAF_ROWS)
    found: np.ndarray = np.empty((n, trees, count), np.intp)
    distances: np.ndarray = np.empty(found.shape, np.float32)
    for tree in range(trees):
        for leaf in leaves(points, leaf_rows, rng):
            apart = squared_distances(points[leaf])
            within = np.arange(len(leaf))
            apart[within, within] = np.inf
            for rank in range(count):
                closest = apart.argmin(axis=1)
                found[leaf, tree, rank] = leaf[closest]
                distances[leaf, tree, rank] = apart[within, closest]
                apart[within, closest] = np.inf
    found, distances = found.reshape(n, trees * count), distances.reshape(n, trees * count)
    order = found.argsort(axis=1)
    found, distances = (np.take_along_axis(each, order, 1) for each in (found, distances))
    distances[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf  # found by two trees
    return np.take_along_axis(found, distances.argsort(axis=1, kind="stable")[:, :count], 1)


def leaves(points: np.ndarray, most: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Halve the points along lines through two of them, until no part has more than `most`."""
    parts = [np.arange(len(points))]
    while parts:
        rows = parts.pop()
        if len(rows) <= most:
            yield rows
            continue
        one, other = points[rows[rng.integers(len(rows), size=2)]]
        half = len(rows) // 2
        rows = rows[np.argpartition(points[rows] @ (one - other), half)]
        parts += [rows[:half], rows[half:]]


def squared_distances(points: np.ndarray) -> np.ndarray:
    lengths = np.square(points).sum(axis=1)
    apart = points @ (-2 * points.T)
    apart += lengths
    apart += lengths[:, None]
    return apart
