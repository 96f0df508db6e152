"""The part of a held-out score that is the row's own label, come back by way of other rows."""

import numpy as np

from wsdg.held_out.evidence import Evidence
from wsdg.held_out.noise import NoiseModel
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Block

OVERLAP = 0.8  # between the influences of two fits on the same view


def outgoing_influence(evidence: list[Evidence], noise: NoiseModel) -> dict[str, np.ndarray]:
    """For each view, how strongly each row's label has swayed the other rows' posteriors."""
    totals: dict[str, np.ndarray] = {}
    scores = [(source.view, influence) for source in evidence for influence in source.influence]
    for (view, influence), weight in zip(scores, noise.weights[:, 0], strict=True):
        totals[view] = totals.get(view, 0) + OVERLAP * weight * influence
    return totals


class SelfInfluence:
    """A row's label sways its neighbours' posteriors, and through them its own next score.

    To first order that return is the label, times the posterior's slope in the scores, times the
    influences of the fit that carried it out and of the one that brings it back.
    """

    def __init__(
        self,
        posterior: LabelPosterior,
        sample: np.ndarray,
        evidence: list[Evidence],
        outgoing: dict[str, np.ndarray],
        posterior_share: float,
    ) -> None:
        weights, dtype = posterior.weights[sample], posterior.chances.dtype
        classes = posterior.of(sample)[:, :-1]
        weighted = classes * (weights / weights.sum())[:, None].astype(dtype)
        slope = np.diag(weighted.sum(axis=0)) - classes.T @ weighted
        returns = np.pad(slope - posterior.frequencies @ slope, ((0, 0), (0, 1)))
        self._labels, self._returns = posterior.labels, (posterior_share * returns).astype(dtype)
        gains = [source.influence * outgoing[source.view] for source in evidence]
        self._gains = np.concatenate(gains).astype(dtype)

    def of(self, block: Block) -> np.ndarray:
        """What to subtract from the scores of some rows."""
        return self._gains[:, block, None] * self._returns[self._labels[block]]
