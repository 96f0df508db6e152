"""Default discovery: a domain is a shift that rows of every class share.

Take each row's residual from its class mean, keep the residuals' leading directions, and cluster
them. The clusters of a bounded sample then train a linear gate, which assigns every row, old or
new, without looking at its label.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state
from sklearn.utils.extmath import row_norms

from wsdg.domains.mixture import MIN_ROWS, UNASSIGNED, cluster, discriminant
from wsdg.domains.residuals import (
    class_means,
    one_hot,
    relabel,
    residual_directions,
    residuals_along,
    times,
)
from wsdg.features.blocks import row_argmax

SAMPLE_ROWS = 1500
SAMPLE_CLASSES = 30
MAX_DIRECTIONS = 12
ROWS_PER_DIRECTION = 25
MIN_LIKENESS = 0.4  # of a sampled row to its class, against the median row's


class DomainGate(NamedTuple):
    """Assigns rows to domains: memberships are softmax(X @ coef.T + intercept)."""

    coef: np.ndarray
    intercept: np.ndarray

    def log_odds(self, X: Any) -> np.ndarray:
        """Each row's score for each domain."""
        return times(X, self.coef.T) + self.intercept

    def memberships(self, X: Any) -> np.ndarray:
        """Each row's chance of belonging to each domain."""
        return softmax(self.log_odds(X), axis=1)


class Discovery(NamedTuple):
    """What `discover_domains` found. Domains are ordered from largest to smallest."""

    memberships: np.ndarray  # (rows, domains), each row summing to 1
    typicality: np.ndarray  # (rows,) in [0, 1]; larger is nearer the middle of its domain
    gate: DomainGate


def discover_domains(
    X: Any, posteriors: np.ndarray, n_domains: int | str = "auto", *, random_state: Any = 0
) -> Discovery:
    """Find the domains of dense, memory-mapped or CSR rows, given their class posteriors.

    A row of `posteriors` may sum to less than 1: the rest is its chance of being in no class.
    """
    count = None if n_domains == "auto" else int(n_domains)
    if count is not None and count > X.shape[0]:
        raise ValueError(f"n_domains={count} is more than the rows: n_samples={X.shape[0]}.")
    rng = check_random_state(random_state)
    codes = row_argmax(posteriors)
    confidence = posteriors[np.arange(len(codes)), codes]
    rows = _sample(codes, confidence, count or 1, rng)
    gate = _cluster_into_gate(X[rows], relabel(codes[rows]), count, rng)
    odds = gate.log_odds(X) if len(gate.coef) > 1 else np.zeros((len(codes), 1))
    order = np.argsort(-np.bincount(odds.argmax(axis=1), minlength=odds.shape[1]), kind="stable")
    memberships = softmax(odds[:, order], axis=1)
    typicality = confidence * memberships.max(axis=1) * _centrality(odds)
    return Discovery(memberships, typicality, DomainGate(gate.coef[order], gate.intercept[order]))


def gate_for(X: Any, codes: np.ndarray, memberships: np.ndarray, random_state: Any) -> DomainGate:
    """Train a gate that extends given (rows, domains) memberships to new rows."""
    means = class_means(X, codes)
    directions = _directions(X, codes, means, check_random_state(random_state))
    return _train_gate(X, directions, means, memberships.T)


def _sample(
    codes: np.ndarray, confidence: np.ndarray, at_least: int, rng: np.random.RandomState
) -> np.ndarray:
    """Random rows of the largest classes, leaving out those whose class is in most doubt."""
    sure = confidence >= np.median(confidence) / 2
    largest = np.argsort(-np.bincount(codes, sure), kind="stable")[:SAMPLE_CLASSES]
    rows = np.flatnonzero(sure & np.isin(codes, largest))
    if len(rows) < at_least:
        rows = np.arange(len(codes))
    return np.sort(rng.permutation(rows)[: max(SAMPLE_ROWS, at_least)])


def _cluster_into_gate(
    X: Any, codes: np.ndarray, count: int | None, rng: np.random.RandomState
) -> DomainGate:
    if count == 1 or (count is None and len(codes) < 4 * MIN_ROWS):
        return DomainGate(np.zeros((1, X.shape[1])), np.zeros(1))
    keep = _like_their_class(X, codes)
    if keep.sum() >= (count or 1):
        X, codes = X[keep], relabel(codes[keep])
    means = class_means(X, codes)
    directions = _directions(X, codes, means, rng)
    labels = cluster(residuals_along(X, codes, means, directions), codes, count, rng)
    assigned = labels != UNASSIGNED
    return _train_gate(X[assigned], directions, means, one_hot(labels[assigned]))


def _train_gate(
    X: Any, directions: np.ndarray, means: np.ndarray, weights: np.ndarray
) -> DomainGate:
    # The gate also sees the directions between the classes, so that it can discount them.
    basis = np.linalg.qr(np.c_[directions, (means[1:] - means[0]).T])[0]
    points = times(X, basis)
    centre = points.mean(axis=0)
    slopes, offsets = discriminant(points - centre, weights)
    return DomainGate(slopes @ basis.T, offsets - slopes @ centre)


def _centrality(odds: np.ndarray) -> np.ndarray:
    """In (0, 1]: how near each row's log-odds are to the mean of its own domain's."""
    domains = relabel(odds.argmax(axis=1))
    odds = odds - odds.mean(axis=1, keepdims=True)
    distance = row_norms(odds - class_means(odds, domains)[domains], squared=True)
    return 1 / (1 + distance / (distance.mean() or 1.0))


def _like_their_class(X: Any, codes: np.ndarray) -> np.ndarray:
    """Mask the rows that lean towards their class's mean. Junk that forms a cluster does not."""
    means = class_means(X, codes)
    centre = np.bincount(codes) @ means / len(codes)
    offsets = means - centre
    lean = (times(X, offsets.T) - offsets @ centre)[np.arange(len(codes)), codes]
    likeness = lean / np.maximum((offsets**2).sum(axis=1), np.finfo(float).tiny)[codes]
    return likeness >= MIN_LIKENESS * np.median(likeness)


def _directions(
    X: Any, codes: np.ndarray, means: np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    count = int(np.clip(len(codes) // ROWS_PER_DIRECTION, 1, MAX_DIRECTIONS))
    return residual_directions(X, codes, means, count, rng)
