"""The two questions that keep adaptation safe: has the target moved, and is its class mix the same?

Both a new domain and new class proportions move the target's mean. Undoing the first gains
accuracy, and undoing the second loses far more, so each answer is a weight from 0 to 1.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from wsdg.domains.residuals import class_means, spread_of, times
from wsdg.features.blocks import blocks
from wsdg.features.threads import each

MIN_ROWS = 40
MIN_SHIFT = 1.4  # squared shift of the mean, against what sampling alone would give
PLAIN_SHIFT = 0.03  # the same, against the spread of the training rows
# Signs of other class proportions. Trust falls from 1 to 0 between the two limits of each.
IMBALANCE = (0.24, 0.36)  # total variation between the votes and the training shares
DOMINANCE = (0.26, 0.42)  # one class's excess of votes, in standard deviations of its indicator
CONFIDENCE_LOSS = (0.02, 0.04)
# Dominance before recentring, past which recentring must gain confidence.
DOMINANT_CLASS_RANGE = (0.38, 0.55)


class SourceSummary(NamedTuple):
    """All that adaptation needs to know of the training rows."""

    means: np.ndarray  # (classes, features)
    sizes: np.ndarray  # (classes,) the weight of rows behind each mean
    spread: np.ndarray  # () mean squared distance from the overall mean

    @classmethod
    def of(cls, X: Any, posteriors: np.ndarray) -> SourceSummary:
        """Summarise dense or CSR rows, given their (rows, classes) weights."""
        sizes = posteriors.sum(axis=0, dtype=float) + 1e-9
        parts = blocks(*posteriors.shape)
        totals = sum(each(lambda block: times(X[block].T, posteriors[block]).T, parts))
        mean = times(X.T, np.ones(len(posteriors))) / len(posteriors)
        return cls(totals / sizes[:, None], sizes, np.array(spread_of(X, mean)))

    @property
    def shares(self) -> np.ndarray:
        """Each class's share of the training rows."""
        return self.sizes / self.sizes.sum()


def shift_strength(X: Any, mean: np.ndarray, log_odds: np.ndarray, source: SourceSummary) -> float:
    """How sure it is that the mean has moved in a way that no class proportions explain."""
    shift, by_chance = _squared_shift(X, mean, log_odds, source)
    return float(np.clip(shift / by_chance - MIN_SHIFT, 0, 1))


def plainly_shifted(X: Any, scores: np.ndarray, source: SourceSummary) -> bool:
    """Whether rows X are enough to adapt to, and their mean has moved both surely and far.

    `scores` are the classifier's for those rows, as log-odds or probabilities.
    """
    if X.shape[0] < MIN_ROWS:
        return False
    mean = class_means(X, np.zeros(X.shape[0], dtype=int))[0]
    shift, by_chance = _squared_shift(X, mean, scores, source)
    return bool(shift - (MIN_SHIFT + 1) * by_chance > PLAIN_SHIFT * source.spread)


def _squared_shift(
    X: Any, mean: np.ndarray, log_odds: np.ndarray, source: SourceSummary
) -> tuple[float, float]:
    """The mean's squared distance from all mixtures of the classes, and what sampling gives."""
    centre = source.shares @ source.means
    count = min(len(source.means) - 1, X.shape[1] // 2)
    between = np.linalg.svd(source.means - centre, full_matrices=False)[2][:count]
    shift = mean - centre
    unexplained = shift @ shift - np.sum((between @ shift) ** 2)
    variance = spread_of(X, mean) - times(X, between.T).var(axis=0).sum()
    if variance <= 1e-6 * source.spread:  # copies of one row say nothing about a domain
        return 0.0, 1.0
    sampling = 1 / X.shape[0] + np.sum(vote_shares(log_odds) ** 2 / np.maximum(source.sizes, 1))
    return unexplained, variance * sampling


def same_proportions(log_odds: np.ndarray, centred: np.ndarray, shares: np.ndarray) -> float:
    """How sure it is that the classes come in these shares, given the log-odds once recentred.

    Recentring evens out the votes only if the classes really are in proportion; where one class
    dominates it also costs confidence. The fewer the classes, the more imbalance it can hide,
    and with two it hides any.
    """
    if len(shares) <= 2:
        return 0.0
    imbalance = np.abs(vote_shares(centred) - shares).sum() / 2 + np.mean(IMBALANCE) * 2 / len(
        shares
    )
    dominance = _dominance(centred, shares)
    loss = confidence(log_odds) - confidence(centred)
    loss += np.interp(_dominance(log_odds, shares), DOMINANT_CLASS_RANGE, (0, CONFIDENCE_LOSS[1]))
    signs = (imbalance, IMBALANCE), (dominance, DOMINANCE), (loss, CONFIDENCE_LOSS)
    return float(np.prod([np.interp(value, limits, (1, 0)) for value, limits in signs]))


def confidence(log_odds: np.ndarray) -> float:
    """The mean probability of the predicted classes."""
    return float(softmax(log_odds, axis=1).max(axis=1).mean())


def _dominance(log_odds: np.ndarray, shares: np.ndarray) -> float:
    return float(np.max((vote_shares(log_odds) - shares) / np.sqrt(shares * (1 - shares) + 1e-12)))


def vote_shares(log_odds: np.ndarray) -> np.ndarray:
    """The share of the rows that each class wins."""
    return np.bincount(log_odds.argmax(axis=1), minlength=log_odds.shape[1]) / len(log_odds)
