"""The squared-loss solver on a basis: fits, held-out scores, and the term that predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wsdg import _core
from wsdg.features.basis import Basis
from wsdg.features.blocks import blocks
from wsdg.features.threads import each

Block = slice | np.ndarray
Targets = Callable[[Block], np.ndarray]
"""The soft labels of some rows. They are made on request, since all of them are as large as X."""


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


class Rule(NamedTuple):
    """A penalty, as a multiple of the one that generalised cross-validation prefers."""

    multiple: float
    least: float
    """In units of a row's variance. Clean or corrected labels flatter a fit so close that it
    would neither carry over to a new domain nor leave rows out stably."""
    order: int = 1

    def setting(self, basis: Basis, moments: Moments) -> tuple[float, int]:
        """(penalty, order). The penalty is never so large as to flatten every direction."""
        values, count = basis.eigenvalues, basis.weights.sum(dtype=float)
        energies = np.square(moments.along_basis, dtype=float).sum(axis=1)
        best = _core.choose_penalty(values, energies, moments.total, count, self.order)
        penalty = max(self.multiple * best, self.least * values.sum() / count)
        return min(penalty, values.max(initial=1e-30)), self.order


class Ridge:
    """Ridge regressions on one basis, one for each (penalty, order) of `settings`.

    `pooled` is the weight that leaves the fit with each row: its own and that of its near
    duplicates, which have the same features and the same (mean) target.
    """

    def __init__(self, basis: Basis, settings: list[tuple[float, int]], pooled: np.ndarray) -> None:
        self.basis = basis
        self.filters = np.array([_core.spectral_filter(basis.eigenvalues, *s) for s in settings])
        self.shares = pooled / basis.weights.sum(dtype=float)
        diagonals = basis.diagonals(np.r_[self.filters, self.filters**2]) * pooled
        self.leverages, squares = np.split(diagonals, 2)
        free = np.maximum(1 - self.leverages - self.shares, 1e-4)
        # The root of Σ_j S_ij², where S maps targets to held-out scores. Its square is how much of
        # a row's target would come back by way of the other rows' scores.
        spread = (squares + self.shares - (1 - free) ** 2) / free**2
        self.influence = np.sqrt(np.maximum(spread - self.shares / (1 - self.shares + 1e-9), 0))

    def fit(self, moments: Moments) -> None:
        """Solve for new targets."""
        self.moments = moments
        self._weights = [self.basis.rotated(f[:, None] * moments.along_basis) for f in self.filters]

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        """Centred scores of shape (settings, rows, columns) by fits that never saw the row."""
        dtype = self.basis.rows.dtype
        centred = np.subtract(targets, self.moments.mean, dtype=dtype)
        scores = self.basis.times(block, np.stack(self._weights))
        for fitted, leverages in zip(scores, self.leverages, strict=True):
            _core.leave_out(fitted, centred, leverages[block].copy(), self.shares[block])
        return scores

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The first setting's centred score of a row is map(row) @ coef + intercept."""
        coef = self.basis.rotation @ (self.filters[0][:, None] * self.moments.along_basis)
        return coef, -self.basis.mean @ coef

    def objective(self) -> float:
        """The first setting's least value of loss plus penalty."""
        return self.moments.total - float(self.filters[0] @ (self.moments.along_basis**2).sum(1))
