"""A person's verdicts carry over to the items that are like the judged ones.

The change in each label's log-odds is a Gaussian process, fitted to how far the verdicts fall from
what the model believed. Its kernel has three parts: look-alikes under the same label; a shared way
of differing from one's class, under any label; and being a drawing or toy, where that is known.
"""

import numpy as np
from scipy import linalg
from sklearn.preprocessing import normalize

from wsdg.features.blocks import blocks
from wsdg.features.rows import Rows
from wsdg.junk.classes import by_class

MAX_VERDICTS = 2000  # the most surprising ones are kept
# The variance of each part of the kernel, against that of one verdict.
LOOK_ALIKE, DIFFERENCE, DEPICTION = 1.0, 0.2, 2.0
# One verdict may be a slip, so it takes several to overturn a sure belief.
MAX_WEIGHT = 2.5
SHARPNESS = 2.0  # of the look-alike kernel, exp(sharpness × (cosine − 1))
ORDINARY = 0.8  # the quantile of the changes that is kept from being a fall
VERDICT_LOG_ODDS = 5.0  # a verdict pulls its label's log-odds at least this far from even
MAX_LOG_ODDS = 6.0  # surer beliefs are drawn in towards this, so that verdicts can overturn them


def taught_log_odds(
    rows: Rows,
    likeliest: np.ndarray,
    sample: np.ndarray,
    depicted: np.ndarray,
    labels: np.ndarray,
    log_odds: np.ndarray,
    verified: np.ndarray,
) -> np.ndarray:
    """Every label's log-odds of being right, after the verdicts.

    `likeliest` is each row's class, whose middle is taken from `sample`. `depicted` is each row's
    chance of being a depiction, and `verified` is 1, 0 or NaN.
    """
    middles = by_class(rows[sample], likeliest[sample], likeliest.max() + 1, 0.5)

    def offsets(some: slice | np.ndarray) -> np.ndarray:
        return normalize(rows[some] - middles[likeliest[some]])

    log_odds = MAX_LOG_ODDS * np.tanh(log_odds / MAX_LOG_ODDS)
    depicted = np.maximum(2 * depicted - 1, 0)
    judged = np.flatnonzero(~np.isnan(verified))
    signs = 2 * verified[judged] - 1
    surprise = np.maximum(VERDICT_LOG_ODDS - signs * log_odds[judged], 0)
    chosen = np.argsort(-surprise, kind="stable")[:MAX_VERDICTS]
    judged, anchors = judged[chosen], offsets(judged[chosen])

    def kernel(some: slice | np.ndarray) -> np.ndarray:
        cosines = offsets(some) @ anchors.T
        alike = np.exp(SHARPNESS * (cosines - 1)) * (labels[some, None] == labels[judged])
        both_depicted = np.outer(depicted[some], depicted[judged])
        return LOOK_ALIKE * alike + DIFFERENCE * cosines + DEPICTION * both_depicted

    system = kernel(judged) + np.eye(len(judged))
    weights = linalg.solve(system, (signs * surprise)[chosen], assume_a="pos")
    weights = np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT)
    parts = blocks(len(labels), max(anchors.shape))
    change = np.concatenate([kernel(block) @ weights for block in parts])
    # People judge the suspects, so their verdicts say nothing against the ordinary item.
    return log_odds + change - min(np.quantile(change, ORDINARY), 0)
