"""The rounds: fit the evidence to the soft labels, fit the noise model, and judge every row."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wsdg import constants
from wsdg.features.blocks import Block, blocks
from wsdg.features.threads import each, for_each
from wsdg.held_out.calibration import Calibrator
from wsdg.held_out.evidence import Evidence, held_out_scores
from wsdg.held_out.likelihood import Noise
from wsdg.held_out.noise import NoiseModel
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.priors import too_few


class Outcome(NamedTuple):
    """What a round has fitted."""

    noise: NoiseModel
    scores: np.ndarray
    """Held-out, of the calibration sample."""


def run_round(
    evidence: list[Evidence],
    posterior: LabelPosterior,
    calibrate: Calibrator,
    kind: Noise,
    previous: Outcome | None,
) -> Outcome:
    """Replace the posterior's chances. The first round's evidence knows only the given labels."""
    targets = posterior.targets(constants.GIVEN_SHARE if previous else 0.0)
    if previous:
        for source in evidence:
            source.learn(targets)
    scores = held_out_scores(evidence, targets, calibrate.sample)
    if previous:
        noise = calibrate_evenly(scores, posterior, calibrate, previous.noise)
    else:
        noise = calibrate(scores, kind)

    def judge(block: Block) -> None:  # in place, since a block reads only its own rows
        held_out = held_out_scores(evidence, targets, block)
        posterior.chances[block] = noise.posterior(held_out, posterior.labels[block])

    for_each(judge, blocks(len(posterior.labels), max(4 * posterior.n_states, 512)))
    return Outcome(noise, scores)


def calibrate_evenly(
    scores: np.ndarray, posterior: LabelPosterior, calibrate: Calibrator, start: NoiseModel | None
) -> NoiseModel:
    """A noise model without the differences in class size that noise could explain.

    Wrong labels move rows between classes, so sizes are known only up to the noise rate, and a
    class that has lost rows to another would go on losing them from round to round.
    """
    parts, soft = blocks(*posterior.chances.shape), posterior.targets(constants.GIVEN_SHARE)
    sums = each(lambda block: posterior.weights[block].astype(scores.dtype) @ soft(block), parts)
    sizes = np.sum(list(sums), axis=0)[:-1] / len(posterior.distinct) + 1e-12
    wrong = 1 - np.average(posterior.quality(), weights=posterior.weights)
    # With the given sizes, so that a class that another has swallowed is not taken as rare.
    middling = (sizes + posterior.frequencies) / 2
    imbalance = np.abs(middling - middling.mean()).sum() / (2 - 2 / len(sizes))
    balanced = np.clip(2 - imbalance / constants.NEARLY_BALANCED, 0, 1)
    slack = balanced * np.log1p(constants.SIZE_SLACK * wrong)
    factors = np.append(np.exp(-np.clip(np.log(sizes * len(sizes)), -slack, slack)), 1)
    noise = calibrate(scores * factors.astype(scores.dtype), Noise.FULL, start)
    middle = np.median(noise.offsets[:-1])
    deviations = noise.offsets[:-1] - middle
    deviations -= np.clip(deviations, -slack, slack)
    offsets = np.append(middle + (1 - too_few(posterior)) * deviations, noise.offsets[-1])
    return replace(noise, weights=noise.weights * factors, offsets=offsets)
