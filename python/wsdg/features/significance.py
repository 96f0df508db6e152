"""Whether one of two ways of predicting the same rows is better by more than chance."""

import numpy as np

from wsdg import constants


def significantly_better(challenger: np.ndarray, holder: np.ndarray) -> bool:
    """A paired test of the rows' scores, which is McNemar's if each is a hit or a miss."""
    leads = np.subtract(challenger, holder, dtype=float)
    return bool(leads.sum() > constants.SIGNIFICANT_MARGIN * np.linalg.norm(leads))
