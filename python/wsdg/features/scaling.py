"""Centre the columns, put them in one unit, and bring the rows to about unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import row_norms

from wsdg import constants
from wsdg.features.blocks import WIDE, blocks, working_type
from wsdg.features.threads import each

GLIMPSE_ROWS = 512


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
    spread: np.ndarray
    """The fourth root of the fourth moment. It is as free of units as the standard deviation, but
    does not blow up a column that is nearly always zero."""
    fences: np.ndarray | None
    """(2, columns): the values at which each column is cut off."""

    @property
    def seem_one_unit(self) -> bool:
        """Whether many columns share the largest spread, as pixels and embeddings do."""
        variances = (self.spread / (self.spread.max() or 1.0)) ** 2
        return bool(variances.sum() ** 2 > constants.SHARED_UNIT_COLUMNS * variances @ variances)

    def centring(self) -> Scaler:
        """Leaves distances as they are."""
        return Scaler(self.centre, np.ones_like(self.centre))

    def scaler(self, *, one_unit: bool | None = None) -> Scaler:
        """Divides each column by its spread, then all so that ‖u‖² has a mean of 1.

        In `one_unit`, a quiet column is raised the less the quieter it is: new rows may stir it.
        None takes them as they seem.
        """
        one_unit = self.seem_one_unit if one_unit is None else one_unit
        varies, divisors, bounds = self.spread > 0, self.spread, None
        if one_unit:
            top = np.sort(self.spread)[-constants.SHARED_UNIT_COLUMNS :].mean()
            quiet = constants.QUIET_SPREAD * top
            floors = quiet * (quiet / np.where(varies, self.deviation, 1))
            divisors = np.maximum(self.spread, np.minimum(floors, top))
        scale = varies / np.where(varies, divisors, 1)
        scale /= linalg.norm(self.deviation * scale) or 1.0
        softness = constants.LENGTH_COLUMNS / max(int(varies.sum()), 1)
        if self.fences is not None:
            bounds = self.fences - self.centre
            if one_unit:
                bounds[:] = np.abs(bounds).max() * np.c_[[-1, 1]]
        return Scaler(self.centre, scale.astype(self.centre.dtype), softness, bounds)


def glimpse(X: Any, index: np.ndarray) -> np.ndarray:
    """A few of the rows X[index], evenly spaced, as they came but dense."""
    rows = X[index[:: len(index) // GLIMPSE_ROWS + 1]]
    return (rows.toarray() if sparse.issparse(rows) else rows).astype(working_type(X))


def describe_columns(X: Any, index: np.ndarray, weights: np.ndarray) -> Columns:
    """Statistics of the rows X[index]."""
    shares, dtype, fences = weights / weights.sum(), working_type(X), None
    if sparse.issparse(X) and X.shape[1] > WIDE:
        origin, unit, powers = _sparse_powers(X, index, shares)
    else:
        some = glimpse(X, index)
        origin, limits = np.median(some, axis=0), None
        if X.shape[1] <= WIDE:
            limits = _limits(np.abs(some - origin))
            fences = np.array([origin - limits, origin + limits])
        unit, powers = _dense_powers(X, index, shares, origin, limits)
    m1, m2, m3, m4 = powers
    second = np.maximum(m2 - m1**2, 0)
    fourth = np.maximum(m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4, second**2)
    centre, deviation = origin + m1 * unit, np.sqrt(second) * unit
    # What is left of a constant column is rounding error.
    varies = (deviation > 2 * np.finfo(dtype).eps * np.abs(centre)) & (second > 1e-12 * m2)
    return Columns(centre.astype(dtype), deviation * varies, fourth**0.25 * unit * varies, fences)


def _limits(distances: np.ndarray) -> np.ndarray:
    """How far each column may stray from its median, given some rows' distances from it.

    Without a limit, a heavy tail or one wild value (a typing slip, or -9999 for "unknown") would
    set the column's scale. Where most rows have a large value in some column, as noisy indicators
    and probabilities do, such values are the signal, and the limit makes room for them.
    """
    ordered, counts = np.sort(distances, axis=0), np.count_nonzero(distances, axis=0)
    typical = ordered[len(ordered) - 1 - counts // 2, np.arange(len(counts))]
    typical[counts == 0] = typical.max() or np.inf
    ratios = distances / np.maximum(typical, np.finfo(typical.dtype).tiny, dtype=float)
    limits = typical * max(constants.FENCE, 2 * np.median(ratios.max(axis=1)))
    return np.minimum(limits, np.finfo(typical.dtype).max / 4).astype(typical.dtype)


def _dense_powers(
    X: Any, index: np.ndarray, shares: np.ndarray, origin: np.ndarray, limits: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's largest deviation, and the first four moments in units of it, which neither
    overflow nor cancel."""
    tiny = np.finfo(origin.dtype).tiny

    def moments(block: slice) -> tuple[np.ndarray, np.ndarray]:
        rows = X[index[block]]
        offsets = (rows.toarray() if sparse.issparse(rows) else rows) - origin
        if limits is not None:
            np.clip(offsets, -limits, limits, out=offsets)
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
