"""How held-out scores and a given label combine into a posterior over the right label.

A row's state is one of the C classes or "none of these" (the last column everywhere):

    P(state | x) = softmax(Σ_k weight_k · score_k(x) + offset)
    P(given label | state) = transition[state, label]

Both are fitted by the likelihood of the given labels, which needs no clean ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit

TOL = 1e-6
MAX_ITER = 300

# Priors, each worth a few rows: they decide only what the data leaves open.
TRANSITION_ROWS = 10.0  # pull each class's wrong labels towards being drawn at random
RIGHT_ROWS, WRONG_ROWS = 3.0, 1.0  # on the rate of redrawn labels
# Classes that overlap look just like wrong labels. This times the fourth power of the share of
# wrong labels costs little up to 40%, and stops a hard problem from passing as a very noisy one.
MOSTLY_RIGHT = 120.0
IN_SCOPE_ROWS = 60.0  # over the classes squared: with few, junk looks much like overlap
OFFSET_PRECISION = 10.0
JUNK_PRECISION = 0.01
WEIGHT_PRECISION = 0.01
JUNK_WEIGHT_PRECISION = 0.0005
SIGNAL_ROWS = 0.3  # keeps the weights from all being zero, which would leave rows unranked
FREE_CELLS = 1024  # of the transition matrix, or eight a class if that is more


@dataclass(frozen=True)
class NoiseModel:
    """The fitted terms of the model above."""

    weights: np.ndarray
    """(scores, states)"""
    offsets: np.ndarray
    transition: np.ndarray
    gain: float
    """The log-likelihood over that of labels which are independent of the features."""
    n_iter: int
    converged: bool
    parameters: list[np.ndarray]

    def posterior(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """P(state | x, given label), from scores of shape (scores, rows, states)."""
        logits = np.einsum("kic,kc->ic", scores, self.weights.astype(scores.dtype))
        logits += self.offsets.astype(scores.dtype)
        joint = np.exp(logits - logits.max(axis=1, keepdims=True), out=logits)
        joint *= self.transition.T.astype(scores.dtype)[labels]
        joint /= joint.sum(axis=1, keepdims=True)
        return joint


def fit_noise(
    scores: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    frequencies: np.ndarray,
    *,
    start: NoiseModel | None = None,
    confusions: bool = True,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
) -> NoiseModel:
    """Maximise the penalised likelihood. `frequencies` are the given labels' shares.

    Without `confusions`, wrong labels are taken as drawn at random. Only then is `gain` a fair
    test for signal, since a free transition matrix gains from pure noise too.
    """
    likelihood = _Likelihood(scores, labels, row_weights, frequencies, confusions)
    first = likelihood.first_guess(None if start is None else start.parameters)
    steps = likelihood.step_sizes()

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = likelihood.evaluate(scaled * steps)
        return -value / likelihood.total, -gradient * steps / likelihood.total

    lower = np.where(np.arange(len(first)) <= len(scores), 0, -20)
    result = optimize.minimize(
        objective,
        first / steps,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower / steps, 20 / steps),
        options={"maxiter": max_iter, "ftol": tol, "gtol": tol},
    )
    parameters = result.x * steps
    *_, gain = likelihood.evaluate(parameters)
    class_weights, junk_weight, offsets, noise, tilts = likelihood.split(parameters)
    weights = np.empty((len(scores), len(offsets)))
    weights[:, :-1] = (class_weights / likelihood.spreads)[:, None]
    weights[:, -1] = junk_weight / len(scores)
    transition = np.r_[likelihood.transitions(noise, tilts)[1], frequencies[None]]
    offsets = offsets + likelihood.base_offsets
    return NoiseModel(
        weights,
        offsets,
        transition,
        gain,
        result.nit,
        result.status != 1,
        likelihood.split(parameters),
    )


class _Likelihood:
    """Its parameters are, in order: a weight for each score and one for the junk score, an
    offset for each state, the log-odds of a redrawn label, and tilts of some transitions."""

    def __init__(
        self,
        scores: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        frequencies: np.ndarray,
        confusions: bool = True,
    ) -> None:
        n_classes, dtype = len(frequencies), scores.dtype
        self.labels, self.frequencies = labels, frequencies
        self.weights, self.total = weights.astype(dtype), weights.sum()
        # States run down the columns here, so that sums over them work on whole rows.
        self.scores = np.ascontiguousarray(scores[:, :, :-1].transpose(0, 2, 1))
        self.spreads = np.sqrt((self.scores**2 @ self.weights).mean(axis=1) / self.total) + 1e-12
        self.scores /= self.spreads[:, None, None]
        self.junk_scores = scores[:, :, -1].mean(axis=0)
        self.members = sparse.csr_array(
            (self.weights, (labels, np.arange(len(labels)))), (n_classes, len(labels))
        )
        self.base_offsets = np.r_[np.log(frequencies * n_classes), 0]
        self.precisions = np.r_[np.full(n_classes, OFFSET_PRECISION), JUNK_PRECISION]
        self.independent = weights @ np.log(frequencies[labels])
        self.cells = self._likely_cells() if confusions else np.zeros(0, np.intp)

    def _likely_cells(self) -> np.ndarray:
        """The diagonal and the commonest confusions; with few classes, every cell."""
        n_classes = len(self.frequencies)
        guesses = self.scores.sum(axis=0).argmax(axis=0)
        counts = np.bincount(guesses * n_classes + self.labels, self.weights, n_classes**2)
        counts[:: n_classes + 1] = np.inf
        return np.sort(np.argsort(-counts, kind="stable")[: max(FREE_CELLS, 8 * n_classes)])

    def split(self, parameters: np.ndarray) -> list[np.ndarray]:
        return np.split(parameters, np.cumsum([len(self.scores), 1, len(self.base_offsets), 1]))

    def first_guess(self, earlier: list[np.ndarray] | None) -> np.ndarray:
        count, n_classes = len(self.scores), len(self.frequencies)
        strength, tilts = np.sqrt(np.log(n_classes)), np.zeros(len(self.cells))
        offsets, noise = np.r_[np.zeros(n_classes), -1], logit(0.25)
        if earlier is not None:
            strength, offsets, noise = earlier[0].sum(), earlier[2], earlier[3]
            if len(earlier[4]) == len(tilts) == n_classes**2:  # else they are other cells
                tilts = earlier[4]
        return np.r_[np.full(count, strength / count), 0, offsets, noise, tilts]

    def step_sizes(self) -> np.ndarray:
        """About the inverse root of each parameter's curvature, which speeds up L-BFGS."""
        n_classes = len(self.frequencies)
        root = np.sqrt(n_classes)
        tilts = np.where(self.cells % (n_classes + 1), 2 * n_classes, 2 * root)
        return np.r_[np.ones(len(self.scores)), 15, np.full(n_classes, 1.5 * root), 4, 3, tilts]

    def transitions(self, noise: np.ndarray, tilts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrix of labels redrawn at random, and the tilted one that the model uses."""
        rate = expit(noise)
        random = (1 - rate) * np.eye(len(self.frequencies)) + rate * self.frequencies
        tilted = random.copy()
        tilted.flat[self.cells] *= np.exp(tilts)
        return random, tilted / tilted.sum(axis=1, keepdims=True)

    def evaluate(self, parameters: np.ndarray) -> tuple[float, np.ndarray, float]:
        """The penalised log-likelihood, its gradient, and the gain over independent labels."""
        weights, junk_weight, offsets, noise, tilts = self.split(parameters)
        random, transition = self.transitions(noise, tilts)
        dtype, flat = self.scores.dtype, self.scores.reshape(len(weights), -1)

        prior = np.empty((len(offsets), len(self.labels)), dtype)
        np.matmul(weights.astype(dtype), flat, out=prior[:-1].reshape(-1))
        prior[-1] = junk_weight * self.junk_scores
        prior += (offsets + self.base_offsets).astype(dtype)[:, None]
        prior -= prior.max(axis=0)
        np.exp(np.maximum(prior, -40, out=prior), out=prior)
        prior /= prior.sum(axis=0)
        posterior = np.r_[transition, self.frequencies[None]].astype(dtype).take(self.labels, 1)
        posterior *= prior
        evidence = posterior.sum(axis=0)
        posterior /= evidence
        fit = self.weights @ np.log(evidence, dtype=float)

        counts = (self.members @ posterior[:-1].T).T + TRANSITION_ROWS * random
        by_logit = counts - counts.sum(axis=1, keepdims=True) * transition
        surprise = np.subtract(posterior, prior, out=posterior)
        junk = float(prior[-1] @ self.weights) / self.total
        in_scope_rows = IN_SCOPE_ROWS / len(self.frequencies) ** 2
        against_junk = prior[-1] * dtype.type(in_scope_rows / self.total / (1.001 - junk))
        surprise[-1] -= against_junk
        surprise += np.multiply(prior, against_junk, out=prior)
        surprise *= self.weights
        rate, log_ratio = expit(noise), np.log(transition / random)
        by_random = by_logit / random + TRANSITION_ROWS * log_ratio
        by_rate = (by_random @ self.frequencies).sum() - np.trace(by_random)
        wrong = rate * (1 - self.frequencies @ self.frequencies)
        strength = weights.sum() + 1e-3
        penalty = (
            TRANSITION_ROWS * (random * log_ratio).sum()
            + RIGHT_ROWS * np.log1p(-rate)
            + in_scope_rows * np.log(1.001 - junk)
            + WRONG_ROWS * np.log(rate)
            - MOSTLY_RIGHT * wrong**4
            + SIGNAL_ROWS * np.log(strength)
            - (WEIGHT_PRECISION * weights @ weights + JUNK_WEIGHT_PRECISION * junk_weight**2) / 2
            - self.precisions @ offsets**2 / 2
        )
        gradient = np.r_[
            flat @ surprise[:-1].ravel() - WEIGHT_PRECISION * weights + SIGNAL_ROWS / strength,
            surprise[-1] @ self.junk_scores - JUNK_WEIGHT_PRECISION * junk_weight,
            surprise.sum(axis=1) - self.precisions * offsets,
            (by_rate * rate + WRONG_ROWS - 4 * MOSTLY_RIGHT * wrong**4) * (1 - rate)
            - RIGHT_ROWS * rate,
            by_logit.flat[self.cells],
        ]
        return fit + penalty.item(), gradient, fit - self.independent
