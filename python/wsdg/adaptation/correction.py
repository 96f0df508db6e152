"""What `WSDGClassifier.adapt` learns: a correction to a trained classifier's log-odds.

1. If the target's mean is where a mixture of the training classes could put it, change nothing.
2. If its classes seem to come in the training proportions, recentre the log-odds on the target.
3. Self-train: regress the class probabilities on the target's principal components and add the
   fit to the log-odds, holding each class's share of the rows so that none swallows another.
4. If the proportions differ and the classifier is sure, lower the classes that win few rows.
5. Self-training agrees with itself, so scale the result back to the original mean confidence.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from wsdg.adaptation.evidence import (
    MIN_ROWS,
    SourceSummary,
    confidence,
    same_proportions,
    shift_strength,
    vote_shares,
)
from wsdg.domains.residuals import class_means, residual_directions, spread_of, times

SAMPLE_ROWS = 10_000
MAX_DIRECTIONS = 24
ROWS_PER_DIRECTION = 8
# The directions used in each round under full trust, when neighbours weigh most. Starting with few
# settles the large groups of rows first, and keeps early mistakes from being learnt in detail.
ROUNDS = (8,) * 5 + (16,) * 3 + (MAX_DIRECTIONS,) * 4
MIN_COOLING = 1e-3
SHARPNESS = 12.0
# Each pair runs from no trust in the training proportions to full trust.
WEIGHT = (2.5, 9.0)  # the log-odds that unanimous neighbours add
SLACK = (0.02, 0.5)  # how far a class's log share gives way to a unit of bias
# A classifier that is already sure has little to gain, and neighbours would merge two similar
# classes that it tells apart. So their weight is at most this many times its mean doubt.
WEIGHT_PER_DOUBT = 25.0
# An unsure classifier's votes are too biased to say which classes are rare in the target.
RARITY_DOUBT = (0.2, 0.35)  # the mean doubt over which that evidence fades out
RARITY_DOMINANCE = (0.4, 0.55)  # and the same for the largest share of the votes
MIN_RARITY = 0.1  # no class's odds fall by more than this factor


class Correction(NamedTuple):
    """Plain arrays that turn a classifier's log-odds into those for a target domain."""

    scale: np.ndarray  # ()
    intercept: np.ndarray  # (classes,)
    projection: np.ndarray  # (features, directions)
    centre: np.ndarray  # (directions,)
    coef: np.ndarray  # (directions, classes)

    def apply(self, X: Any, log_odds: np.ndarray) -> np.ndarray:
        """Correct the (rows, classes) log-odds of rows X, each on its own."""
        points = _coordinates(X, self.projection, self.centre)
        return self.scale * log_odds + points @ self.coef + self.intercept


def fit_correction(
    X: Any, log_odds: np.ndarray, source: SourceSummary, random_state: Any = 0
) -> Correction:
    """Learn from unlabelled target rows and the classifier's (rows, classes) log-odds for them."""
    rng = check_random_state(random_state)
    n_classes = log_odds.shape[1]
    if X.shape[0] > SAMPLE_ROWS:
        rows = np.sort(rng.choice(X.shape[0], SAMPLE_ROWS, replace=False))
        X, log_odds = X[rows], log_odds[rows]
    log_odds = log_odds - log_odds.mean(axis=1, keepdims=True, dtype=float)
    together = np.zeros(X.shape[0], dtype=int)
    mean = class_means(X, together)
    strength = shift_strength(X, mean[0], log_odds, source) if X.shape[0] >= MIN_ROWS else 0.0
    if strength == 0:
        nothing = np.zeros((X.shape[1], 1)), np.zeros(1), np.zeros((1, n_classes))
        return Correction(np.array(1.0), np.zeros(n_classes), *nothing)

    stretch = np.clip(np.sqrt(source.spread / spread_of(X, mean[0])), 0.5, 3)
    offset = np.log(source.shares) - stretch * log_odds.mean(axis=0)
    trust = strength * same_proportions(log_odds, stretch * log_odds + offset, source.shares)
    scale, intercept = 1 + trust * (stretch - 1), trust * offset

    count = min(MAX_DIRECTIONS, X.shape[0] // ROWS_PER_DIRECTION)
    projection = residual_directions(X, together, mean, 2 * count, rng)[:, :count]  # more exact
    deviations = times(X, projection).std(axis=0)
    projection /= np.sqrt(deviations + 1e-3 * deviations.max())  # halfway to whitening
    centre = mean[0] @ projection
    points = _coordinates(X, projection, centre)
    recentred, doubt = scale * log_odds + intercept, 1 - confidence(log_odds)
    coef, bias = _self_train(points, recentred, source.shares, strength, trust, doubt)
    belief = strength * (1 - trust) * np.interp(doubt, RARITY_DOUBT, (1, 0))
    bias += belief * _rarity(recentred + points @ coef + bias, source.shares)
    cooling = _cooling(recentred + points @ coef + bias, log_odds)
    return Correction(
        np.array(cooling * scale), cooling * (intercept + bias), projection, centre, cooling * coef
    )


def _coordinates(X: Any, projection: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The rows' directions from the target's mean, in its principal subspace."""
    return normalize(times(X, projection) - centre)


def _rarity(log_odds: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The log of each class's share of the votes against its training share, where that is lower.

    Where one class dominates, its stray rows swamp the votes of the rest, and nothing is lowered.
    """
    votes = vote_shares(log_odds)
    legible = np.interp(votes.max(), RARITY_DOMINANCE, (1, 0))
    return legible * np.log(np.clip(votes / shares, MIN_RARITY, 1))


def _cooling(corrected: np.ndarray, original: np.ndarray) -> float:
    """The factor that brings the mean confidence back down to the original's."""
    allowed = confidence(original)

    def excess(factor: float) -> float:
        return confidence(factor * corrected) - allowed

    if excess(1.0) <= 0:
        return 1.0
    return MIN_COOLING if excess(MIN_COOLING) >= 0 else brentq(excess, MIN_COOLING, 1, rtol=1e-3)


def _self_train(
    points: np.ndarray,
    log_odds: np.ndarray,
    prior: np.ndarray,
    strength: float,
    trust: float,
    doubt: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and biases to add to the log-odds."""
    middle = points.mean(axis=0)
    points = points - middle
    gram = points.T @ points + np.eye(len(middle))
    shares = softmax(_sharpness(log_odds) * log_odds, axis=1).mean(axis=0)
    shares += trust * (prior - shares)
    weight = strength * min(float(np.interp(trust, (0, 1), WEIGHT)), WEIGHT_PER_DOUBT * doubt)
    slack = float(np.interp(trust, (0, 1), SLACK))
    scores, bias = log_odds, np.zeros(log_odds.shape[1])
    coef = np.zeros((len(middle), len(bias)))
    for count in np.maximum(ROUNDS, round((1 - trust) * MAX_DIRECTIONS)):
        moments = points[:, :count].T @ softmax(scores + bias, axis=1)
        coef[:count] = weight * np.linalg.solve(gram[:count, :count], moments)
        scores = log_odds + points @ coef
        bias = _balance(scores, shares, slack, _sharpness(scores), bias)
    return coef, bias - middle @ coef


def _sharpness(log_odds: np.ndarray) -> float:
    """An inverse temperature at which probabilities are nearly votes."""
    return SHARPNESS / (log_odds.std(axis=1).mean() or 1.0)


def _balance(
    log_odds: np.ndarray,
    shares: np.ndarray,
    slack: float,
    sharpness: float,
    bias: np.ndarray,
) -> np.ndarray:
    """Damped Newton steps towards slack * bias = log(wanted share / share with that bias)."""
    floor = 1e-3 / len(shares)
    for _ in range(5):
        chances = softmax(sharpness * (log_odds + bias), axis=1)
        held = chances.mean(axis=0) + floor
        slope = sharpness * ((chances * (1 - chances)).mean(axis=0) + floor) / held
        error = np.log((shares + floor) / held) - slack * bias
        bias = bias + np.clip(error / (slack + 1.5 * slope), -1, 1)
    return bias
