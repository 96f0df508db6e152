"""How held-out scores and a given label combine into beliefs about the right label.

A row's state is one of the C classes or "none of these" (the last column everywhere):

    P(state | x) = softmax(Σ_k weight_k · score_k(x) + offset)
    P(given label | state) = transition[state, label]

Both are fitted by the likelihood of the given labels, which needs no clean ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from wsdg.held_out.likelihood import LEAST_LOGIT, Likelihood, Noise, Parameters

TOL = 1e-6
MAX_ITER = 300


@dataclass(frozen=True)
class NoiseModel:
    """The fitted terms of the model above."""

    weights: np.ndarray
    """(sources, states)"""
    offsets: np.ndarray
    floor: np.ndarray
    """transition[class, label] = floor[class] + excess[label, class]"""
    excess: sparse.csr_array
    frequencies: np.ndarray
    """Of the given labels, which are also the transitions from junk."""
    rate: float
    """At which labels are redrawn."""
    gain: float
    """The log-likelihood over that of labels which are independent of the features."""
    n_iter: int
    converged: bool
    parameters: Parameters

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Of P(state | x), from scores of shape (sources, rows, states)."""
        logits = np.einsum("kic,kc->ic", scores, self.weights.astype(scores.dtype))
        logits += self.offsets.astype(scores.dtype)
        return logits

    def transitions(self, labels: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """P(given label | state), of shape (rows, states)."""
        result = np.tile(np.append(self.floor, 0).astype(dtype), (len(labels), 1))
        cells = self.excess[labels].tocoo()
        result[cells.row, cells.col] = np.maximum(self.floor[cells.col] + cells.data, 1e-15)
        result[:, -1] = self.frequencies[labels]
        return result

    def posterior(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """P(state | x, given label)."""
        logits = self.logits(scores)
        logits -= logits.max(axis=1, keepdims=True)
        joint = np.exp(np.maximum(logits, LEAST_LOGIT, out=logits), out=logits)
        joint *= self.transitions(labels, joint.dtype)
        joint /= joint.sum(axis=1, keepdims=True)
        return joint


def fit_noise(
    scores: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    frequencies: np.ndarray,
    noise: Noise = Noise.FULL,
    *,
    start: NoiseModel | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
) -> NoiseModel:
    """Maximise the penalised likelihood. `frequencies` are the given labels' shares."""
    likelihood = Likelihood(scores, labels, row_weights, frequencies, noise)
    first = likelihood.first_guess(None if start is None else start.parameters)
    steps, (lower, upper) = likelihood.step_sizes(), likelihood.limits()

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = likelihood.evaluate(scaled * steps)
        return -value / likelihood.total, -gradient * steps / likelihood.total

    result = optimize.minimize(
        objective,
        np.clip(first, lower, upper) / steps,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower / steps, upper / steps),
        options={"maxiter": max_iter, "ftol": tol, "gtol": tol},
    )
    best = likelihood.split(result.x * steps)
    weights = np.empty((len(scores), len(frequencies) + 1))
    weights[:, :-1] = (best.weights / likelihood.spreads)[:, None]
    weights[:, -1] = best.junk_weight / likelihood.spreads.sum()
    transitions = likelihood.transitions(best)
    return NoiseModel(
        weights,
        likelihood.offsets(best),
        transitions.floor,
        likelihood.by_label(transitions.excess),
        frequencies,
        transitions.rate,
        likelihood.evaluate(result.x * steps)[2] - row_weights @ np.log(frequencies[labels]),
        result.nit,
        result.status != 1,
        best,
    )
