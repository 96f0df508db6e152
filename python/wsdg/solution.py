"""What a fit returns."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from wsdg.features.decision import DecisionFunction
from wsdg.features.training import Training


@dataclass(frozen=True)
class Solution:
    """Arrays have an entry for each row of positive weight."""

    decision: DecisionFunction
    posterior: np.ndarray
    """(rows, states): the chance of each class, and last of none."""
    selection: np.ndarray
    objective: float
    duality_gap: float
    n_iter: int
    converged: bool
    found_signal: bool = True
    used_text: bool = False
    uncertain: bool = False
    """Whether the data leaves it open how many of the labels are wrong."""
    domains: np.ndarray = field(default_factory=lambda: np.ones((0, 1)))
    """(rows, domains). The default method leaves this and `typicality` for its estimator."""
    typicality: np.ndarray = field(default_factory=lambda: np.ones(0))

    def over_all_rows(self, training: Training) -> Self:
        """With entries for the rows of zero weight too, which the classifier alone judges."""
        n_rows = training.X.shape[0]
        if len(training.index) == n_rows:
            return self

        def filled(values: np.ndarray, rest: np.ndarray | float) -> np.ndarray:
            result = np.empty((n_rows, *values.shape[1:]), values.dtype)
            result[training.index], result[dropped] = values, rest
            return result

        dropped = np.setdiff1d(np.arange(n_rows), training.index)
        chances = softmax(self.decision.logits(training.X[dropped]), axis=1)
        chances = np.pad(chances, ((0, 0), (0, self.posterior.shape[1] - chances.shape[1])))
        return replace(
            self,
            posterior=filled(self.posterior, chances),
            selection=filled(self.selection, 0.0),
            domains=filled(self.domains, self.domains.mean(axis=0)),
            typicality=filled(self.typicality, 0.0),
        )
