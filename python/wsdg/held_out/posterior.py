"""What is believed about each row's right label, and the soft targets that follow from it."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from wsdg.features.blocks import blocks
from wsdg.held_out.ridge import Block, Targets

FLOOR = 1e-6


class LabelPosterior:
    """A posterior over the states, with a prior on the log-odds of each row's given label.

    `chances` come from the evidence, and `prior_log_odds` from rank, bags, `eta` and `verified`.
    Near duplicates count as one row between them, so the weights sum to the distinct rows.
    """

    def __init__(
        self, labels: np.ndarray, weights: np.ndarray, representatives: np.ndarray, dtype: np.dtype
    ) -> None:
        n_rows = len(labels)
        self.labels, self.representatives = labels, representatives
        self.distinct = np.flatnonzero(representatives == np.arange(n_rows))
        self.weights = weights * (len(self.distinct) / weights.sum())
        self.pooled = np.bincount(representatives, self.weights, n_rows)[representatives]
        self.frequencies = np.bincount(labels, self.weights) / len(self.distinct)
        self.chances = np.zeros((n_rows, len(self.frequencies) + 1), dtype)
        self.chances[np.arange(n_rows), labels] = 1
        self.prior_log_odds = np.zeros(n_rows)
        self._duplicated = np.flatnonzero(
            np.bincount(representatives, minlength=n_rows)[representatives] > 1
        )

    @property
    def n_states(self) -> int:
        return self.chances.shape[1]

    def log_odds(self) -> np.ndarray:
        """Of each given label being right, before the prior."""
        right = self.chances[np.arange(len(self.labels)), self.labels].astype(float)
        return logit((right + FLOOR) / (1 + self.n_states * FLOOR))

    def quality(self) -> np.ndarray:
        """The chance that each given label is right."""
        return expit(self.log_odds() + self.prior_log_odds)

    def of(self, block: Block, given_share: float = 0.0) -> np.ndarray:
        """Some rows' chances with the prior applied, after mixing in some of the given labels."""
        values = self.chances[block] * (1 - given_share)
        own = np.arange(len(values)), self.labels[block]
        values[own] += given_share
        if self.prior_log_odds[block].any():
            values += FLOOR
            kept = values[own] * expit(self.prior_log_odds[block])
            values *= expit(-self.prior_log_odds[block])[:, None]
            values[own] = kept
            values /= values.sum(axis=1, keepdims=True)
        return values

    def targets(self, given_share: float) -> Targets:
        """Soft labels in which junk favours no class, and near duplicates share their mean."""

        def alone(block: Block) -> np.ndarray:
            values = self.of(block, given_share)
            values[:, :-1] += values[:, -1:] * self.frequencies.astype(values.dtype)
            return values

        if not len(self._duplicated):
            return alone
        groups = np.full(len(self.labels), -1)
        groups[self._duplicated] = np.unique(
            self.representatives[self._duplicated], return_inverse=True
        )[1]
        means = np.zeros((groups.max() + 1, self.n_states), self.chances.dtype)
        for block in blocks(len(self._duplicated), self.n_states):
            rows = self._duplicated[block]
            present, local = np.unique(groups[rows], return_inverse=True)
            shares = self.weights[rows] / self.pooled[rows]
            means[present] += sparse.csr_array((shares, (local, np.arange(len(rows))))) @ alone(
                rows
            )

        def shared(block: Block) -> np.ndarray:
            values, group = alone(block), groups[block]
            values[group >= 0] = means[group[group >= 0]]
            return values

        return shared
