"""What is believed about each row's right label, and the soft targets that follow from it."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from wsdg.features.blocks import Block, blocks
from wsdg.features.near_duplicates import Copies
from wsdg.features.training import Training
from wsdg.held_out.bags import stack_bags
from wsdg.held_out.ridge import Targets

FLOOR = 1e-6


class LabelPosterior:
    """A posterior over the states, with a prior on the log-odds of each row's given label.

    `chances` come from the evidence, and `prior_log_odds` from rank, bags, `eta` and `verified`.
    Near copies share one row's weight, and the weights sum to the distinct rows. An exact copy
    adds to its row's weight, as scikit-learn expects of `sample_weight`.
    """

    def __init__(self, training: Training, copies: Copies, dtype: np.dtype) -> None:
        labels, representatives, n_rows = (
            training.labels,
            copies.representatives,
            len(training.labels),
        )
        self.labels, self.representatives = labels, representatives
        self.distinct = np.flatnonzero(representatives == np.arange(n_rows))
        self._copies = np.bincount(representatives, minlength=n_rows)[representatives]
        self.weights = training.weights / copies.versions
        self.weights *= len(self.distinct) / self.weights.sum()
        self.pooled = np.bincount(representatives, self.weights, n_rows)[representatives]
        self.frequencies = np.bincount(labels, self.weights) / len(self.distinct)
        bags = training.bags
        self.bags = [] if bags is None else stack_bags(bags[representatives], labels)
        self.chances = np.zeros((n_rows, len(self.frequencies) + 1), dtype)
        self.chances[np.arange(n_rows), labels] = 1
        self.prior_log_odds = np.zeros(n_rows)

    @property
    def n_states(self) -> int:
        return self.chances.shape[1]

    def nearly_all_repeat(self) -> bool:
        """Whether nine in ten of the distinct rows have a copy."""
        return bool(np.quantile(self._copies[self.distinct], 0.1) >= 2)

    def log_odds(self) -> np.ndarray:
        """Of each given label being right, before the prior."""
        right = self.chances[np.arange(len(self.labels)), self.labels].astype(float)
        return logit((right + FLOOR) / (1 + self.n_states * FLOOR))

    def quality(self) -> np.ndarray:
        """The chance that each given label is right."""
        return expit(self.log_odds() + self.prior_log_odds)

    def of(self, block: Block, given_share: float = 0.0) -> np.ndarray:
        """Some rows' chances with the prior applied, after mixing in a share of their labels."""
        values, prior = self.chances[block] * (1 - given_share), self.prior_log_odds[block]
        own = np.arange(len(values)), self.labels[block]
        values[own] += given_share
        if prior.any():
            values += FLOOR
            kept = values[own] * expit(prior)
            values *= expit(-prior).astype(values.dtype)[:, None]
            values[own] = kept
            values /= values.sum(axis=1, keepdims=True)
        return values

    def targets(self, given_share: float) -> Targets:
        """Soft labels in which junk favours no class, and near duplicates share their mean."""

        def alone(block: Block) -> np.ndarray:
            values = self.of(block, given_share)
            values[:, :-1] += values[:, -1:] * self.frequencies.astype(values.dtype)
            return values

        return self._shared(alone, self._copies > 1)

    def settle(self, *, one_state_a_group: bool) -> np.ndarray:
        """The final chances, in the posterior's own memory, with the prior applied.

        Copies show one thing, so those whose labels differ can be given `one_state_a_group`: then
        at most one of the labels is likely to be right. Verified rows keep their verdict.
        """
        groups = self.representatives
        differ = np.bincount(groups, self.labels != self.labels[groups])[groups] > 0
        shared = self._shared(self.of, differ & one_state_a_group)
        verified = np.flatnonzero(np.isinf(self.prior_log_odds) & differ)
        verdicts = self.of(verified)
        for block in blocks(*self.chances.shape):
            self.chances[block] = shared(block)
        self.chances[verified] = verdicts
        return self.chances

    def _shared(self, alone: Targets, chosen: np.ndarray) -> Targets:
        """`alone`, but the `chosen` rows have the weighted mean of their group of duplicates."""
        if not chosen.any():
            return alone
        members, groups = np.flatnonzero(chosen), np.full(len(chosen), -1)
        groups[members] = np.unique(self.representatives[members], return_inverse=True)[1]
        means = np.zeros((groups.max() + 1, self.n_states), self.chances.dtype)
        for block in blocks(len(members), self.n_states):
            rows = members[block]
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
