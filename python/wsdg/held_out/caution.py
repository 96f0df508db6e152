"""Flag little where the data cannot tell wrong labels from classes that overlap.

Two separate classes with 30% wrong labels, and two that overlap with none, can have the same
likelihood. The noise model takes the first reading, which ranks the rows and predicts as well
either way. That reading stands only as far as the data bears it out.
"""

import numpy as np
from scipy.special import softmax

from wsdg import constants
from wsdg.held_out.calibration import Calibrator
from wsdg.held_out.likelihood import Noise
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.rounds import Outcome


def cautious_shift(
    posterior: LabelPosterior,
    calibrate: Calibrator,
    screened: Outcome,
    last: Outcome,
    *,
    has_categories: bool,
) -> float:
    """What to add to the log-odds of every label. `screened` took wrong labels as random."""
    odds = posterior.log_odds() + posterior.prior_log_odds
    odds = odds[np.isfinite(odds)]
    flagged = np.mean(odds < 0) if len(odds) else 0.0
    if flagged <= constants.CAUTIOUS_SHARE:
        return 0.0

    # Few rows lie between the classes. With two classes the scores cannot show this in a table of
    # categories, whose rows gather at a few points however much the classes overlap.
    overlap = 1 - softmax(last.noise.logits(last.scores), axis=1).max(axis=1).mean()
    separate = np.clip(2 - overlap / flagged / constants.SEPARATED, 0, 1)
    borne_out = 0.0 if has_categories and len(posterior.frequencies) == 2 else flagged * separate
    if borne_out < flagged:
        # Or labels are wrong even far from the boundaries, which overlap does not explain. Their
        # rate is doubled, for the confusions that come with such labels and look like overlap.
        gain = screened.noise.gain - calibrate(screened.scores, Noise.NONE).gain
        significant = np.clip(gain / constants.SIGNIFICANT_GAIN - 1, 0, 1)
        borne_out = max(borne_out, significant * 2 * screened.noise.rate)
    allowed = constants.CAUTIOUS_SHARE + borne_out
    if allowed >= flagged:
        return 0.0
    return 1e-3 - float(np.quantile(odds, allowed, method="lower"))


def mostly_contradicted(posterior: LabelPosterior, sample: np.ndarray, last: Outcome) -> bool:
    """Whether the held-out prediction is another class than the label for two rows in three."""
    predicted = last.noise.logits(last.scores)[:, :-1].argmax(axis=1)
    contradicted = predicted != posterior.labels[sample]
    return bool(np.average(contradicted, weights=posterior.weights[sample]) > 2 / 3)
