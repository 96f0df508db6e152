"""Ridge regression on one basis, with each row or bag held out in turn."""

import numpy as np

from wsdg import constants
from wsdg.features.basis import Basis
from wsdg.features.blocks import Block
from wsdg.features.decision import Term
from wsdg.features.threads import for_each
from wsdg.held_out.bags import held_out_bags
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Ridge, Targets, choose_penalty, measure


class RidgeEvidence:
    """Without a `penalty`, one is chosen for the given labels, and another for the last round.

    The closer fit that soft labels allow comes last, since in an earlier round it would let a
    group of like rows with one wrong label win itself back.
    """

    def __init__(
        self, basis: Basis, posterior: LabelPosterior, penalty: float | None = None
    ) -> None:
        self._basis, self._posterior, self._retune = basis, posterior, penalty is None
        self._fits = 1
        self._bagged: np.ndarray | None = None
        targets = posterior.targets(0.0)
        moments = measure(basis, targets, posterior.n_states)
        penalty = penalty or choose_penalty(basis, moments, targets, posterior.pooled)
        self.ridge = Ridge(basis, penalty, posterior.pooled)
        self.ridge.fit(moments)
        self._hold_out_bags(targets)

    def learn(self, targets: Targets) -> None:
        basis, posterior = self._basis, self._posterior
        moments = measure(basis, targets, posterior.n_states)
        self._fits += 1
        if self._retune and self._fits == constants.ROUNDS:
            penalty = choose_penalty(basis, moments, targets, posterior.pooled)
            self.ridge = Ridge(basis, penalty, posterior.pooled)
        self.ridge.fit(moments)
        self._hold_out_bags(targets)

    def held_out(self, block: Block, targets: np.ndarray) -> np.ndarray:
        scores = self.ridge.held_out(block, targets)
        if self._bagged is not None:
            np.copyto(scores, self._bagged[block], where=~np.isnan(self._bagged[block, :1]))
        return scores

    def term(self) -> tuple[Term, np.ndarray]:
        coef, intercept = self.ridge.coefficients()
        return Term(self._basis.map, coef), intercept

    def _hold_out_bags(self, targets: Targets) -> None:
        """A bag's rows lie in many blocks, so their scores are worked out at once and kept."""
        if self._posterior.bags:
            self._bagged = scores = np.full_like(self._posterior.chances, np.nan)

            def fill(stack: np.ndarray) -> None:
                scores[stack.ravel()] = held_out_bags(self.ridge, stack, targets(stack.ravel()))

            for_each(fill, self._posterior.bags)
