"""How a classifier would score its training rows if it had never seen their domain.

A row that is held out alone leaves its look-alikes in training, so its score overrates what the
classifier will do on another source. Here a quarter of the rows is held out at a time, and the
quarters are cut along the two directions in which rows differ most within their classes.
"""

import numpy as np
from scipy.linalg import solve

from wsdg.domains.residuals import class_means, relabel, residual_directions, residuals_along

PENALTY = 1.0  # of the ridge regression, for rows of unit length


def quarters(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A number from 0 to 3 for each row. Unlike clusters, quarters cut through every class."""
    codes = relabel(codes)
    means = class_means(points, codes)
    directions = residual_directions(points, codes, means, 2, np.random.RandomState(0))
    residuals = residuals_along(points, codes, means, directions)
    return (residuals > np.median(residuals, axis=0)) @ 2 ** np.arange(residuals.shape[1])


def held_out_logits(
    points: np.ndarray, posterior: np.ndarray, logits: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Each row's (rows, classes) logits when its group is left out of training.

    A ridge regression on the `posterior` stands in for the classifier, and is scaled so that its
    scores on the training rows match the classifier's `logits`.
    """
    points = points - points.mean(axis=0)
    points /= np.sqrt((points**2).sum(axis=1).mean()) or 1.0
    points = np.c_[points, np.ones(len(points), points.dtype)]
    targets = posterior / (posterior.mean(axis=0) + 1e-9)
    targets = (targets - targets.mean(axis=0)).astype(points.dtype)
    gram, moments = points.T @ points, points.T @ targets
    gram.flat[:: len(gram) + 1] += PENALTY

    held_out = np.empty(targets.shape)
    for group in np.unique(groups):
        rows = groups == group
        own = points[rows]
        rest = gram - own.T @ own, moments - own.T @ targets[rows]
        held_out[rows] = own @ solve(*rest, assume_a="pos")
    fitted = centred(points @ solve(gram, moments, assume_a="pos"))
    return centred(held_out) * (fitted * logits).sum() / ((fitted**2).sum() or 1.0)


def centred(logits: np.ndarray) -> np.ndarray:
    """The same probabilities, from logits that sum to 0 in each row."""
    return logits - logits.mean(axis=1, keepdims=True, dtype=float)
