"""Leave-one-out ridge regressions on one basis."""

import numpy as np

from wsdg.features.basis import Basis
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Block, Ridge, Rule, Targets, measure

# One fit that follows detail, and one that keeps only the strong directions.
RULES = (Rule(1.0, least=1.0), Rule(1.0, least=1.0, order=2))


class RidgeEvidence:
    """Ridge regressions on one basis, fitted at first to the given labels."""

    def __init__(self, basis: Basis, posterior: LabelPosterior, view: str = "features") -> None:
        self.view, self._n_states = view, posterior.n_states
        moments = measure(basis, posterior.targets(0.0), self._n_states)
        settings = [rule.setting(basis, moments) for rule in RULES]
        self._ridge = Ridge(basis, settings, posterior.pooled)
        self._ridge.fit(moments)
        self.influence = self._ridge.influence

    def learn(self, targets: Targets) -> None:
        self._ridge.fit(measure(self._ridge.basis, targets, self._n_states))

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        return self._ridge.held_out(block, targets)
