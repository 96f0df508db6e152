"""Find copies and near copies, which must be held out together so that none vouches for another.

A row's near copies are the neighbours that come before a wide gap in its sorted distances, so the
data sets the radius, row by row. Equal rows of a coarse table are not copies: they meet by chance.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import entr
from sklearn.utils.extmath import row_norms

from wsdg import constants
from wsdg.features.blocks import WIDE
from wsdg.features.rows import Rows
from wsdg.features.scaling import glimpse
from wsdg.features.significance import significantly_better
from wsdg.features.threads import each

SKETCH_CELLS, SKETCH_COLUMNS = 2**19, (32, 256)
LEAF_ROWS = 1024  # rows that are compared with each other
TREES = 4
PROBED_LEAVES = 8
FEW_COPIES = 8  # so many are looked for however small the classes
ROUNDING = 1e-6  # of a squared distance in float32, against the rows' squared lengths


class Copies(NamedTuple):
    """Each row's group of copies."""

    representatives: np.ndarray
    """The row that stands for it: itself, unless it has a copy."""
    versions: np.ndarray
    """How many different rows the group has."""

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls(np.arange(n_rows), np.ones(n_rows))


def find_copies(rows: Rows, labels: np.ndarray, coarse: np.ndarray) -> Copies:
    """`coarse` is the result of `coarse_columns`."""
    if coarse.all():
        return Copies.none(len(rows))
    rng, sketch = np.random.default_rng(0), _sketch(rows)
    keys = _hashes(sketch, rng)
    _, distinct, item = np.unique(keys, return_index=True, return_inverse=True)
    # Rows that share their categories are near each other without being copies.
    gap = constants.SURE_COPY_GAP if coarse.any() else constants.COPY_GAP
    groups = _near_groups(sketch, distinct, labels, gap, rng)
    firsts = np.unique(groups[item], return_index=True)[1]
    return Copies(firsts[groups][item], np.bincount(groups)[groups][item])


def coarse_columns(rows: Rows) -> np.ndarray:
    """Of the columns that vary, those of few values, if rows can match in them all by chance."""
    if rows.shape[1] > WIDE:
        return np.zeros(1, bool)
    ordered = np.sort(glimpse(rows.X, rows.index).T)
    starts = np.flatnonzero(np.c_[np.ones(len(ordered), bool), ordered[:, 1:] != ordered[:, :-1]])
    column, shares = starts // ordered.shape[1], np.diff(starts, append=ordered.size)
    entropies = np.bincount(column, entr(shares / ordered.shape[1]))
    coarse = 2 * np.bincount(column) <= ordered.shape[1]
    # Some two of n rows are likely to match once there are fewer than n² equally likely values.
    return (coarse & (entropies[coarse].sum() < 2 * np.log(len(rows))))[entropies > 0]


def _sketch(rows: Rows) -> np.ndarray:
    """Few columns with about the same distances."""
    width = int(np.clip(SKETCH_CELLS // max(rows.shape), *SKETCH_COLUMNS))
    if rows.shape[1] <= width:
        return rows[:].astype(np.float32, copy=False)
    directions = np.random.default_rng(0).standard_normal((rows.shape[1], width), "f4")
    return (rows @ directions).astype(np.float32, copy=False)


def _hashes(sketch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same number for equal rows."""
    multipliers = rng.integers(2**63, size=sketch.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", sketch.view(np.uint32), multipliers)


def _near_groups(
    sketch: np.ndarray, index: np.ndarray, labels: np.ndarray, gap: float, rng: np.random.Generator
) -> np.ndarray:
    """A group number for each of the rows sketch[index].

    A narrow gap counts only if the labels bear it out: copies share their label, right or wrong,
    more often than the neighbours just past the gap do.
    """
    most = int(max(constants.COPY_SHARE * len(index) / (labels.max() + 1), FEW_COPIES))
    search = partial(_search, sketch, labels, gap, most)
    leaves = _leaves(sketch, index, rng)
    found = list(each(search, leaves[:: len(leaves) // PROBED_LEAVES + 1]))
    narrow = significantly_better(*np.concatenate([leaf.agreements for leaf in found], axis=1))
    if len(leaves) > 1 and (narrow or any(leaf.sure.any() for leaf in found)):
        leaves += [leaf for _ in range(TREES - 1) for leaf in _leaves(sketch, index, rng)]
        found = list(each(search, leaves))
    pairs = np.concatenate([leaf.pairs[:, leaf.sure | narrow] for leaf in found], axis=1)
    links = sparse.coo_array((np.ones(pairs.shape[1], bool), pairs), (len(sketch),) * 2)
    return np.unique(connected_components(links, directed=False)[1][index], return_inverse=True)[1]


def _leaves(sketch: np.ndarray, index: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Sets of nearby rows: the whole, halved along random directions until its parts are small."""
    depth = int(np.ceil(np.log2(max(len(index) / LEAF_ROWS, 1))))
    parts = [index]
    for along in rng.standard_normal((depth, sketch.shape[1]), np.float32) @ sketch.T:
        ordered = (part[np.argpartition(along[part], len(part) // 2)] for part in parts)
        parts = [half for part in ordered for half in np.split(part, [len(part) // 2])]
    return parts


class _Found(NamedTuple):
    pairs: np.ndarray
    """(2, pairs): rows of which each comes before the other's gap."""
    sure: np.ndarray
    """For each pair, whether the gap is so wide as to need no support from the labels."""
    agreements: np.ndarray
    """(2, rows with a gap): whether the nearest row has the same label, and the first past it."""


def _search(
    sketch: np.ndarray, labels: np.ndarray, gap: float, most: int, leaf: np.ndarray
) -> _Found:
    """Each row's widest gap of at least `gap`, within its `most` nearest neighbours.

    Only a sure gap may come after a row with another label.
    """
    points, labels = sketch[leaf] - sketch[leaf].mean(axis=0), labels[leaf]
    lengths = row_norms(points, squared=True)
    distances = points @ (-2 * points.T)
    distances += lengths
    distances += lengths[:, None]
    np.maximum(distances, ROUNDING * lengths.mean() + 1e-30, out=distances)
    np.fill_diagonal(distances, np.inf)
    most = min(most, len(leaf) // 4)
    if most < 1:
        return _Found(np.zeros((2, 0), np.intp), np.zeros(0, bool), np.zeros((2, 0), bool))
    ordered = np.sort(distances)[:, : most + 1]
    some = np.flatnonzero((ordered[:, 1:] >= gap * ordered[:, :-1]).any(axis=1))
    ordered, distances, rows = ordered[some], distances[some], np.arange(len(some))
    ratios, same = ordered[:, 1:] / ordered[:, :-1], labels[some, None] == labels
    past = distances == ordered[rows, (ratios >= gap).argmax(axis=1) + 1, None]
    agreements = same[rows, [distances.argmin(axis=1), past.argmax(axis=1)]]
    mixed = ordered[:, :-1] >= np.where(same, np.inf, distances).min(axis=1, keepdims=True)
    ratios[mixed & (ratios < constants.SURE_COPY_GAP)] = 0
    widest = rows, ratios.argmax(axis=1)
    within = distances[:, some] <= np.where(ratios[widest] >= gap, ordered[widest], 0)[:, None]
    pairs = np.array(np.nonzero(within & within.T))
    return _Found(
        leaf[some[pairs]], ratios[widest][pairs[0]] >= constants.SURE_COPY_GAP, agreements
    )
