"""Ridge regression that treats sparse columns as uncorrelated, in time linear in their entries.

Each column (a word, say) votes with the mean soft label of the other rows that hold it. That is
right for the many rare columns, which are what a basis of landmarks misses.
"""

from collections.abc import Iterator

import numpy as np

from wsdg import constants
from wsdg.features.blocks import Block, blocks
from wsdg.features.decision import Term
from wsdg.features.maps import FeatureMap
from wsdg.features.rows import Rows
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Targets


class DiagonalRidge:
    """Evidence from sparse rows. A row scores as `rows @ coef`."""

    def __init__(self, rows: Rows, posterior: LabelPosterior) -> None:
        self._rows, self._posterior = rows, posterior
        energies, entries = np.zeros(rows.shape[1]), 1e-9
        for block in self._blocks():
            scaled, _, _, factors = rows.take(block).uncentred()
            energies += (posterior.weights[block] * factors**2) @ scaled.power(2)
            entries += posterior.weights[block] @ np.diff(scaled.indptr)
        self._inverse = 1 / (energies + (constants.COLUMN_ROWS * energies.sum() / entries or 1.0))
        self._own = np.empty(len(rows))
        for block in self._blocks():
            scaled, centre, _, factors = rows.take(block).uncentred()
            squares, pulled = scaled.power(2), centre * self._inverse
            own = squares @ self._inverse - 2 * (scaled @ pulled) + centre @ pulled
            self._own[block] = posterior.pooled[block] * factors**2 * own
        self.learn(posterior.targets(0.0))

    def learn(self, targets: Targets) -> None:
        weights, n_states = self._posterior.weights, self._posterior.n_states
        self._mean = sum(weights[b] @ targets(b) for b in self._blocks()) / weights.sum()
        votes, totals = np.zeros((self._rows.shape[1], n_states)), np.zeros(n_states)
        for block in self._blocks():
            scaled, centre, _, factors = self._rows.take(block).uncentred()
            weighted = (targets(block) - self._mean) * (weights[block] * factors)[:, None]
            votes += scaled.T @ weighted
            totals += weighted.sum(axis=0)
        self.coef = (votes - np.outer(centre, totals)) * self._inverse[:, None]

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        scaled, centre, _, factors = self._rows.take(block).uncentred()
        scores = (scaled @ self.coef - centre @ self.coef) * factors[:, None]
        scores -= self._own[block, None] * (targets - self._mean)
        return scores

    def term(self) -> tuple[Term, np.ndarray]:
        return Term(FeatureMap(), self.coef), np.zeros(self.coef.shape[1])

    def _blocks(self) -> Iterator[slice]:
        """Long blocks, since each one pays for a table of all the columns."""
        per_row = self._rows.X.nnz // self._rows.X.shape[0] + self._posterior.n_states
        return blocks(len(self._rows), per_row // 4)
