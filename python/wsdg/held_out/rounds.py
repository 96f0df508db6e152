"""One round: fit the evidence to the soft labels, fit the noise model, and move the posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wsdg.held_out.calibration import Calibrator, update
from wsdg.held_out.evidence import Evidence, held_out_scores
from wsdg.held_out.noise import NoiseModel
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Block
from wsdg.held_out.self_influence import SelfInfluence, outgoing_influence


@dataclass(frozen=True)
class Round:
    """What differs between rounds."""

    evidence: list[Evidence]
    given_share: float
    """Of the given labels in the soft labels; some keeps hard data from drifting."""
    step: float
    """How far the posterior moves towards this round's."""
    adjust: Callable[[NoiseModel], NoiseModel] = lambda noise: noise
    """A change to the fitted noise model, before it is applied."""


class Outcome(NamedTuple):
    """What a round leaves for the next."""

    noise: NoiseModel
    scores: np.ndarray
    """Held-out, of the calibration sample."""
    outgoing: dict[str, np.ndarray]
    """The first round's `outgoing_influence`."""


def run_round(
    this: Round, posterior: LabelPosterior, calibrate: Calibrator, previous: Outcome | None
) -> Outcome:
    """Move `posterior`, which nothing else in the round changes."""
    evidence, sample, targets = this.evidence, calibrate.sample, posterior.targets(this.given_share)
    returned = None
    if previous is not None:
        for source in evidence:
            source.learn(targets)
        share = 1 - this.given_share
        returned = SelfInfluence(posterior, sample, evidence, previous.outgoing, share)

    def scores(block: Block) -> np.ndarray:
        values = held_out_scores(evidence, targets, block)
        if returned is not None:
            values -= returned.of(block)
        return values

    sampled = scores(sample)
    noise = calibrate(sampled, previous.noise if previous else None)
    update(posterior, this.adjust(noise), scores, this.step)
    outgoing = previous.outgoing if previous else outgoing_influence(evidence, noise)
    return Outcome(noise, sampled, outgoing)
