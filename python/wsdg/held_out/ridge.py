"""Ridge regression on soft labels, and each row's score by the fit that leaves it out.

    min over w, b:  Σ_i weight_i ‖t_i − w'φ_i − b‖² + penalty · ‖w‖²

In the basis U of the centred features, with m = U' diag(weights) t, the centred fit is
U diag(λ / (λ + penalty)) m, so trying a penalty takes one pass over the eigenvalues λ.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsdg import _core, constants
from wsdg.features.basis import Basis
from wsdg.features.blocks import Block, blocks, sample_rows
from wsdg.features.threads import each

Targets = Callable[[Block], np.ndarray]
"""The soft labels of some rows. They are made on request, since all of them are as large as X."""

PENALTIES = np.geomspace(10, 1e-6, 40)  # those tried, against the largest eigenvalue
PENALTY_ROWS, PENALTY_COLUMNS = 1024, 16
MOST_LEVERAGE = 0.95


@dataclass(frozen=True)
class Moments:
    """All that a squared loss needs to know of the targets."""

    mean: np.ndarray
    along_basis: np.ndarray
    total: float


def measure(basis: Basis, targets: Targets, n_columns: int) -> Moments:
    """One pass over the rows."""

    def sums(block: slice) -> tuple[np.ndarray, np.ndarray, float]:
        values, weights = targets(block).astype(basis.rows.dtype, copy=False), basis.weights[block]
        squares = float(weights @ np.einsum("ij,ij->i", values, values))
        return basis.raw_moments(block, values), weights @ values, squares

    summed: Any = 0.0
    mean, squares = np.zeros(n_columns), 0.0
    for part in each(sums, blocks(len(basis.rows), max(basis.width, n_columns))):
        summed += part[0]
        mean += part[1]
        squares += part[2]
    count = basis.weights.sum(dtype=float)
    mean /= count
    return Moments(mean, basis.moments(summed), squares - count * mean @ mean)


def choose_penalty(basis: Basis, moments: Moments, targets: Targets, pooled: np.ndarray) -> float:
    """The largest penalty that explains nearly as much as the best, of rows that are left out.

    The residual of all rows follows from the moments. How much larger leaving out makes it is
    measured on a sample of the rows and a sketch of the targets' columns.
    """
    values, dtype, total = basis.eigenvalues, basis.rows.dtype, basis.weights.sum(dtype=float)
    penalties = PENALTIES * values.max(initial=1e-30)
    filters = values[:, None] / (values[:, None] + penalties)
    energies = np.square(moments.along_basis, dtype=float).sum(axis=1)
    residuals = np.maximum(moments.total - energies @ (filters * (2 - filters)), 0)

    rng, width = np.random.default_rng(0), len(moments.mean)
    rows = sample_rows(np.arange(len(pooled)), PENALTY_ROWS, rng)
    sketch = rng.normal(size=(width, PENALTY_COLUMNS)) if width > PENALTY_COLUMNS else np.eye(width)
    coordinates = basis.coordinates(rows)
    coefs = (moments.along_basis @ sketch)[:, :, None] * filters[:, None, :]
    fits = coordinates @ coefs.reshape(len(values), sketch.shape[1] * len(penalties)).astype(dtype)
    centred = (targets(rows) - moments.mean) @ sketch
    errors = fits.reshape(*centred.shape, -1) - centred[:, :, None]
    squares = np.einsum("icp,icp->ip", errors, errors) * basis.weights[rows, None] + 1e-30
    leverages = (np.square(coordinates) @ filters.astype(dtype) + 1 / total) * pooled[rows, None]
    inflated = squares / np.maximum(1 - leverages, 1e-3) ** 2
    held_out = residuals * inflated.sum(axis=0) / squares.sum(axis=0)
    # A fit that all but interpolates has residuals too small to measure.
    held_out[leverages.mean(axis=0) > MOST_LEVERAGE] = np.inf
    allowed = held_out.min() + constants.PENALTY_SLACK * max(moments.total - held_out.min(), 0)
    return float(penalties[np.argmax(held_out <= allowed)])


class Ridge:
    """The fits on one basis with one penalty.

    `pooled` is the weight that leaves the fit with each row: its own and that of its near
    duplicates, which have the same features and the same (mean) target.
    """

    def __init__(self, basis: Basis, penalty: float, pooled: np.ndarray) -> None:
        self.basis = basis
        self.filter = basis.eigenvalues / (basis.eigenvalues + penalty)
        self._shares = pooled / basis.weights.sum(dtype=float)
        self._leverages = basis.diagonal(self.filter) * pooled

    def fit(self, moments: Moments) -> None:
        """Solve for new targets."""
        self.moments = moments
        self._weights = self.basis.rotated(self.filter[:, None] * moments.along_basis)

    def fitted(self, block: Block) -> np.ndarray:
        """Centred scores by the fit to all rows."""
        return self.basis.times(block, self._weights)

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        """Centred scores by fits that never saw the row."""
        scores = self.fitted(block)
        centred = np.subtract(targets, self.moments.mean, dtype=scores.dtype)
        _core.leave_out(scores, centred, self._leverages[block], self._shares[block])
        return scores

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The centred score of a row is map(row) @ coef + intercept."""
        rotation = self.basis.rotation
        coef = rotation @ (self.filter[:, None] * self.moments.along_basis).astype(rotation.dtype)
        return coef, -self.basis.mean.astype(float) @ coef

    def objective(self) -> float:
        """The least value of loss plus penalty."""
        return self.moments.total - float(self.filter @ (self.moments.along_basis**2).sum(axis=1))
