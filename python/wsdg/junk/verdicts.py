"""A person's verdicts carry over to the items that are like the judged ones.

The change in each label's log-odds is a Gaussian process, fitted to the verdicts by Laplace's
method. Its kernel has two parts: look-alikes under the same label, and a shared way of differing
from one's class, such as being a drawing, under any label.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.special import expit
from sklearn.preprocessing import normalize

from wsdg.features.blocks import blocks

MAX_VERDICTS = 1500  # the most surprising ones are kept
LOOK_ALIKE_VARIANCE, STYLE_VARIANCE = 9.0, 9.0
SHARPNESS = 2.0  # of the look-alike kernel, exp(sharpness × (cosine − 1))
MAX_LOG_ODDS = 7.0  # a verdict against a surer belief still has to teach
NEWTON_STEPS = 20


def taught_log_odds(
    offsets: Callable[[slice | np.ndarray], np.ndarray],
    labels: np.ndarray,
    log_odds: np.ndarray,
    verified: np.ndarray,
) -> np.ndarray:
    """What to add to every label's log-odds of being right.

    `offsets(rows)` are rows less the middle of their class, and `verified` is 1, 0 or NaN.
    """
    judged = np.flatnonzero(~np.isnan(verified))
    surprise = np.abs(verified - expit(log_odds))[judged]
    judged = judged[np.argsort(-surprise, kind="stable")[:MAX_VERDICTS]]
    anchors = normalize(offsets(judged))

    def kernel(rows: slice | np.ndarray) -> np.ndarray:
        cosines = normalize(offsets(rows)) @ anchors.T
        alike = np.exp(SHARPNESS * (cosines - 1)) * (labels[rows, None] == labels[judged])
        return LOOK_ALIKE_VARIANCE * alike + STYLE_VARIANCE * cosines

    prior = np.clip(log_odds[judged], -MAX_LOG_ODDS, MAX_LOG_ODDS)
    weights = _fit(kernel(judged).astype(float), prior, verified[judged])
    parts = blocks(len(labels), max(anchors.shape))
    return np.concatenate([kernel(block) @ weights for block in parts])


def _fit(kernel: np.ndarray, prior: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The α that maximises Σ log σ(±(prior + Kα)) − ½ α'Kα, by Newton steps of bounded size."""
    weights = np.zeros(len(prior))
    for _ in range(NEWTON_STEPS):
        chances = expit(prior + kernel @ weights)
        curvature = chances * (1 - chances)
        system = np.eye(len(prior)) + curvature[:, None] * kernel
        step = linalg.solve(system, right - chances - weights, check_finite=False)
        largest = np.abs(kernel @ step).max()
        weights += step * min(1, 3 / max(largest, 1e-12))
        if largest < 0.01:
            break
    return weights
