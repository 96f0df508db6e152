"""Centre the columns, put them in one unit, and bring the rows to about unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from wsdg.features.blocks import WIDE, blocks, working_type
from wsdg.features.threads import each

# With many columns a row's length says little about its class; with few it is a large part of the
# information. Softness is this number over the count of columns, which covers both.
LENGTH_COLUMNS = 16
# A column with a value WILD typical deviations from its median (a typing slip, or -9999 for
# "unknown") is cut off at FENCE of them. Otherwise that one value would set its scale.
WILD, FENCE = 60.0, 8.0
GLIMPSE_ROWS, MIN_DEVIATIONS, TABLE_COLUMNS = 256, 12, 32


@dataclass(frozen=True)
class Scaler:
    """x ↦ u · sqrt((1 + softness) / (‖u‖² + softness)), where u = (x − centre) · scale.

    Without a softness, rows keep their length. `bounds` (2, columns) clip x − centre first.
    """

    centre: np.ndarray
    scale: np.ndarray
    softness: float | None = None
    bounds: np.ndarray | None = None

    def transform(self, X: Any) -> np.ndarray:
        """The scaled rows, dense."""
        rows = np.subtract(X.toarray() if sparse.issparse(X) else X, self.centre, order="C")
        if self.bounds is not None:
            np.clip(rows, self.bounds[0], self.bounds[1], out=rows)
        rows *= self.scale
        if self.softness is not None:
            rows *= self.row_factors(row_norms(rows, squared=True))[:, None]
        return rows

    def row_factors(self, squared_lengths: np.ndarray) -> np.ndarray:
        """What each u is multiplied by."""
        if self.softness is None:
            return np.ones_like(squared_lengths)
        return np.sqrt((1 + self.softness) / (squared_lengths + self.softness))


@dataclass(frozen=True)
class Columns:
    """Weighted statistics of a matrix's columns, from which its scalers follow."""

    centre: np.ndarray
    deviation: np.ndarray
    magnitude: np.ndarray
    """The fourth root of the fourth moment. It is as free of units as the standard deviation, but
    does not blow up a column that is nearly always zero."""
    fences: np.ndarray | None

    def centring(self) -> Scaler:
        """Leaves distances as they are."""
        return Scaler(self.centre, np.ones_like(self.centre))

    def scaler(self, power: float = 1.0) -> Scaler:
        """Divides each column by its magnitude to `power`, then all so that ‖u‖² averages 1."""
        varies = self.magnitude > 0
        scale = varies / np.where(varies, self.magnitude, 1) ** power
        scale /= np.linalg.norm(self.deviation * scale) or 1.0
        softness = LENGTH_COLUMNS / max(int(varies.sum()), 1)
        bounds = None if self.fences is None else self.fences - self.centre
        return Scaler(self.centre, scale.astype(self.centre.dtype), softness, bounds)


def describe_columns(X: Any, index: np.ndarray, weights: np.ndarray) -> Columns:
    """Statistics of the rows X[index]."""
    shares, dtype, fences = weights / weights.sum(), working_type(X), None
    if sparse.issparse(X):
        origin, unit, powers = _sparse_powers(X, index, shares)
    else:
        glimpse = X[index[:: len(index) // GLIMPSE_ROWS + 1]].astype(dtype)
        origin = np.median(glimpse, axis=0)
        unit, powers = _dense_powers(X, index, shares, origin, np.inf)
        cut_off = _cut_offs(glimpse - origin, unit) if X.shape[1] <= WIDE else np.inf
        if np.isfinite(cut_off).any():
            unit, powers = _dense_powers(X, index, shares, origin, cut_off)
            fences = np.array([origin - cut_off, origin + cut_off])
    m1, m2, m3, m4 = powers
    second = np.maximum(m2 - m1**2, 0)
    fourth = np.maximum(m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4, second**2)
    centre, deviation = origin + m1 * unit, np.sqrt(second) * unit
    # What is left of a constant column is rounding error.
    varies = (deviation > 2 * np.finfo(dtype).eps * np.abs(centre)) & (second > 1e-12 * m2)
    return Columns(centre.astype(dtype), deviation * varies, fourth**0.25 * unit * varies, fences)


def _cut_offs(offsets: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """How far each column may stray from its median: infinitely, unless it has a wild value.

    Such a value must dwarf the other columns too. In columns that are all nearly always near zero,
    the rare large values are the signal.
    """
    ordered, counts = np.sort(np.abs(offsets), axis=0), np.count_nonzero(offsets, axis=0)
    typical = ordered[len(ordered) - 1 - counts // 2, np.arange(len(counts))].astype(float)
    usual = np.median(largest[counts > 0]) if counts.any() else 0.0
    if len(counts) <= TABLE_COLUMNS:  # where most columns may have such a value
        usual = min(usual, ordered[len(ordered) * 9 // 10].max())
    wild = (counts >= MIN_DEVIATIONS) & (largest > WILD * np.maximum(typical, usual))
    return np.where(wild, FENCE * typical, np.inf).astype(offsets.dtype)


def _dense_powers(
    X: Any, index: np.ndarray, shares: np.ndarray, origin: np.ndarray, cut_off: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's largest deviation, and the first four moments in units of it, which neither
    overflow nor cancel."""
    tiny = np.finfo(origin.dtype).tiny

    def moments(block: slice) -> tuple[np.ndarray, np.ndarray]:
        offsets = X[index[block]] - origin
        if np.ndim(cut_off):
            np.clip(offsets, -cut_off, cut_off, out=offsets)
        largest = np.maximum(np.abs(offsets).max(axis=0), tiny)
        offsets /= largest
        squares, weights = offsets * offsets, shares[block].astype(origin.dtype)
        parts = offsets, squares, offsets * squares, squares * squares
        return largest.astype(float), np.array([weights @ part for part in parts])

    unit, powers, orders = np.full(len(origin), float(tiny)), np.zeros((4, len(origin))), np.c_[1:5]
    for largest, part in each(moments, blocks(len(index), 4 * X.shape[1])):
        wider = np.maximum(unit, largest)
        powers = powers * (unit / wider) ** orders + part * (largest / wider) ** orders
        unit = wider
    return unit, powers


def _sparse_powers(X: Any, index: np.ndarray, shares: np.ndarray) -> tuple[Any, Any, np.ndarray]:
    powers = np.zeros((4, X.shape[1]))
    for block in blocks(len(index), X.nnz // X.shape[0]):
        rows = X[index[block]].astype(float)
        rows.sum_duplicates()
        powers += [shares[block] @ rows.power(order) for order in range(1, 5)]
    return 0.0, 1.0, powers
