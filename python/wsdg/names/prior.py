"""The class names as a prior on the classifier: a·(classifier's logits) + w·(names' logits).

The names' logits hold up on a new domain and the classifier's do not, so a and w are fitted on
held-out domains of the training rows, and a pays a toll there: the classifier gets the weight that
it needs to correct the names, and no more.

    min over 0 ≤ a, w ≤ 1:  mean log loss of the trusted labels + TOLL · a · (spread of its logits)

The toll is lowered where it would cost accuracy on those rows.

A name that does far worse than the classifier on its own pictures takes no part. The other names
then only share out the probability that the classifier gives to their classes.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from wsdg.domains.held_out import centred, held_out_logits, quarters
from wsdg.features.blocks import sample_rows
from wsdg.features.decision import DecisionFunction
from wsdg.features.rows import Rows
from wsdg.features.training import Training
from wsdg.names.class_names import text_products

SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS = 4000, 30
TOLL = 0.03  # log loss for each unit of the standard deviation of a row's logits
MAX_EXCESS_LOSS = 1.5  # a name's log loss on its own pictures, less the classifier's
MAX_COST = 0.005  # in held-out accuracy, past which the toll is lowered
SURELY_JUNK = 0.01  # a row's chance of being in any class
MIN_GAIN = 3.0  # in log-likelihood, below which the names are not used


class NamePrior(NamedTuple):
    """All that prediction needs of the names, as plain arrays."""

    vectors: np.ndarray  # (classes, width), as long as the encoder's logit scale
    first_column: int  # of the features that share the names' space
    used: np.ndarray  # (classes,) whether each name takes part
    classifier_weight: float
    name_weight: float

    def logits(self, X: Any) -> np.ndarray:
        """The (rows, classes) logits of the names alone."""
        span = self.first_column, self.first_column + self.vectors.shape[1]
        return text_products(X, span, self.vectors)

    def apply(self, X: Any, logits: np.ndarray) -> np.ndarray:
        """Join the names to the classifier's (rows, classes) logits for rows X."""
        if not self.used.any():
            return logits
        own, result = logits[:, self.used], logits.copy()
        joined = self.classifier_weight * own + self.name_weight * self.logits(X)[:, self.used]
        result[:, self.used] = log_softmax(joined, axis=1) + logsumexp(own, axis=1, keepdims=True)
        return result


def fit_name_prior(
    training: Training, decision: DecisionFunction, posterior: np.ndarray
) -> NamePrior | None:
    """Weigh `training.names` against a classifier, given its (rows, states) label posterior."""
    names, n_classes = training.names, len(training.classes)
    if names is None or n_classes < 2:
        return None
    vectors = float(names.text.scale) * names.of_classes(training.classes)
    unused = NamePrior(vectors, names.span[0], np.zeros(n_classes, bool), 1.0, 0.0)

    count = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS * n_classes)
    sample = sample_rows(np.arange(len(training.index)), count, np.random.default_rng(0))
    rows = Rows(training.X, training.index[sample], decision.scaler)
    X, labels, posterior = rows.raw(), training.labels[sample], posterior[sample, :n_classes]
    # The names helped to find the junk, so the rows that it leaves would flatter them. Only rows
    # that are surely junk are discounted.
    posterior = posterior / (posterior.sum(axis=1, keepdims=True) + SURELY_JUNK)
    weights = training.weights[sample] * posterior[np.arange(len(sample)), labels]
    points, logits = rows[:], decision.logits(X)[:, :n_classes]
    by_name = unused.logits(X)
    held_out = held_out_logits(points, posterior, logits, quarters(points, labels))
    excess = _losses(by_name, labels) - _losses(held_out, labels)
    used = np.bincount(labels, weights * (excess - MAX_EXCESS_LOSS), n_classes) < 0
    if used.sum() < 2:
        return unused

    named = used[labels]
    scores = np.array([centred(part[np.ix_(named, used)]) for part in (held_out, by_name)])
    problem = scores, (np.cumsum(used) - 1)[labels[named]], weights[named]
    least = _accuracy([1, 0], *problem) - MAX_COST - 1 / named.sum()
    for toll in TOLL * np.array([1, 1 / 3, 1 / 9, 0]):
        pair, loss = _weigh(*problem, toll, max_name_weight=1.0)
        if _accuracy(pair, *problem) >= least:
            break
    gain = _weigh(*problem, toll, max_name_weight=0.0)[1] - loss
    if gain * weights[named].sum() / training.weights.mean() < MIN_GAIN:
        return unused
    trust = float(used.mean())  # where many names fail, the rest have passed partly by luck
    return NamePrior(vectors, names.span[0], used, 1 - trust * (1 - pair[0]), trust * pair[1])


def _losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return -log_softmax(logits, axis=1)[np.arange(len(labels)), labels]


def _accuracy(
    pair: list[float], scores: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> float:
    return float(
        np.average(np.tensordot(pair, scores, 1).argmax(axis=1) == labels, weights=weights)
    )


def _weigh(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, toll: float, max_name_weight: float
) -> tuple[list[float], float]:
    """The best (a, w) for the (2, rows, classes) scores, and the objective there."""
    shares, own = weights / weights.sum(), (np.arange(len(labels)), labels)
    tolls = np.array([toll * scores[0].std(axis=1).mean(), 0])

    def objective(pair: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(np.tensordot(pair, scores, 1), axis=1)
        errors = np.exp(log_chances)
        errors[own] -= 1
        gradient = np.tensordot(scores, shares[:, None] * errors) + tolls
        return tolls @ pair - shares @ log_chances[own], gradient

    bounds = [(0, 1), (0, max_name_weight)]
    best = minimize(objective, [0.5, max_name_weight / 2], jac=True, bounds=bounds)
    return best.x.tolist(), float(best.fun)
