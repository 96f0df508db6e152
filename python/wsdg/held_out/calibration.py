"""Fit noise models on one sample of the rows."""

from functools import partial

import numpy as np

from wsdg.features.blocks import sample_rows
from wsdg.held_out.likelihood import Noise
from wsdg.held_out.noise import MAX_ITER, TOL, NoiseModel, fit_noise
from wsdg.held_out.posterior import LabelPosterior

SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS, SAMPLE_CELLS = 4000, 80, 1_000_000
LEAST_ROWS = 1000


class Calibrator:
    """Given the sample's held-out scores it fits a noise model, and remembers how the fit went."""

    def __init__(
        self,
        posterior: LabelPosterior,
        rng: np.random.Generator,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
    ) -> None:
        wanted = max(SAMPLE_ROWS_PER_CLASS * posterior.n_states, SAMPLE_ROWS)
        wanted = min(wanted, max(SAMPLE_CELLS // posterior.n_states, LEAST_ROWS))
        self.sample = sample_rows(np.arange(len(posterior.labels)), wanted, rng)
        self._posterior, self._fit = posterior, partial(fit_noise, tol=tol, max_iter=max_iter)
        self.n_iter, self.converged = 0, True

    def __call__(
        self, scores: np.ndarray, kind: Noise, start: NoiseModel | None = None
    ) -> NoiseModel:
        posterior, rows = self._posterior, self.sample
        arguments = posterior.labels[rows], posterior.weights[rows], posterior.frequencies
        noise = self._fit(scores, *arguments, kind, start=start)
        self.n_iter = max(self.n_iter, noise.n_iter)
        self.converged &= noise.converged
        return noise
