"""Fit the noise model on a sample of the rows, and apply it to all of them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wsdg.features.blocks import blocks, sample_rows
from wsdg.features.threads import for_each
from wsdg.held_out.noise import MAX_ITER, TOL, NoiseModel, fit_noise
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Block

SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS, SAMPLE_CELLS = 4000, 80, 4_000_000


class Calibrator:
    """Fits noise models on one sample of the rows, and remembers how the fits went."""

    def __init__(
        self,
        posterior: LabelPosterior,
        rng: np.random.Generator,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
    ) -> None:
        wanted = min(SAMPLE_ROWS_PER_CLASS * posterior.n_states, SAMPLE_CELLS // posterior.n_states)
        self.sample = sample_rows(np.arange(len(posterior.labels)), max(wanted, SAMPLE_ROWS), rng)
        self._posterior, self._fit = posterior, partial(fit_noise, tol=tol, max_iter=max_iter)
        self.n_iter, self.converged = 0, True
        self.confusions = False  # see `fit_noise`; turned on once signal has been found

    def __call__(self, scores: np.ndarray, start: NoiseModel | None = None) -> NoiseModel:
        posterior, rows = self._posterior, self.sample
        arguments = posterior.labels[rows], posterior.weights[rows], posterior.frequencies
        noise = self._fit(scores, *arguments, start=start, confusions=self.confusions)
        self.n_iter = max(self.n_iter, noise.n_iter)
        self.converged &= noise.converged
        return noise


def update(
    posterior: LabelPosterior,
    noise: NoiseModel,
    scores: Callable[[Block], np.ndarray],
    share: float,
) -> None:
    """Move the posterior towards the noise model's, in place: a block reads only its own rows."""

    def move(block: slice) -> None:
        judged = noise.posterior(scores(block), posterior.labels[block])
        posterior.chances[block] *= 1 - share
        posterior.chances[block] += share * judged

    for_each(move, blocks(len(posterior.labels), max(4 * posterior.n_states, 512)))
