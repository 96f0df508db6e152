"""The noise model's penalised log-likelihood and its gradient.

A label is redrawn at random at one rate. A few cells of the transition matrix are free to differ
from that, and no matrix of classes by classes is formed, so the cost is linear in the classes.
"""

from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from wsdg import constants

FREE_CELLS = 1024  # of the transition matrix, or four a class if that is more
LARGEST = 20.0  # of any parameter
LEAST_WEIGHT = 1e-3  # keeps the rows ranked even without signal
LEAST_LOGIT = -40.0  # against a row's largest; below it, float32 turns slow and adds nothing


class Noise(Enum):
    """What may make a label wrong. Only the simpler two give fair tests: the full model has priors
    that favour noise, and free cells that gain from chance."""

    NONE = "nothing"
    RANDOM = "redrawing at random"
    FULL = "that, confusions between classes, and junk"


class Parameters(NamedTuple):
    """What the fit moves."""

    weights: np.ndarray
    """Of each source's class scores, in units of their spread."""
    junk_weight: np.ndarray
    size_weight: np.ndarray
    """Scores are centred, and this is how much of each class's mean score is put back."""
    junk_level: np.ndarray
    """The class score below which a row is more likely junk."""
    offsets: np.ndarray
    rate: np.ndarray
    """The log-odds of a label being redrawn."""
    tilts: np.ndarray
    """The logarithm of each free cell against its value under random redrawing."""


class Transitions(NamedTuple):
    """P(label | state) is floor[state], plus `excess` in a free cell."""

    rate: float
    random: np.ndarray
    """Each free cell under random redrawing."""
    totals: np.ndarray
    """For each class, the sum of its tilted cells, by which they have been divided."""
    floor: np.ndarray
    excess: np.ndarray


class Likelihood:
    """States run down the columns of the arrays here, so that sums over them work on whole rows."""

    def __init__(
        self,
        scores: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        frequencies: np.ndarray,
        noise: Noise,
    ) -> None:
        self.n_classes = n_classes = len(frequencies)
        self.labels, self.frequencies, self.noise = labels, frequencies, noise
        self.full = noise is Noise.FULL
        self.weights, self.total = weights.astype(scores.dtype), weights.sum()
        self.scores = np.ascontiguousarray(scores[:, :, :-1].transpose(0, 2, 1))
        self.spreads = np.sqrt((self.scores**2 @ self.weights).mean(axis=1) / self.total) + 1e-12
        self.scores /= self.spreads[:, None, None]
        self.junk_scores = scores[:, :, -1].mean(axis=0) / self.spreads.mean()
        self.sizes = (frequencies - 1 / n_classes) / self.spreads.mean()
        self._ends = np.cumsum([0, len(scores), 1, 1, 1, n_classes, 1])

        self.cell_states, self.cell_labels = np.divmod(self._free_cells(), n_classes)
        self.diagonal = self.cell_states == self.cell_labels
        # Each row, paired with each free cell of its label.
        pairs = self.by_label(np.arange(len(self.diagonal)) + 1)[labels].tocoo()
        self._rows, self._cells = pairs.row.astype(np.intp), pairs.data - 1
        self._places = pairs.col.astype(np.intp) * len(labels) + pairs.row
        self._pair_weights = weights[pairs.row]

    def by_label(self, cells: np.ndarray) -> sparse.csr_array:
        """A value for each free cell, as a matrix of labels by states."""
        shape = self.n_classes, self.n_classes + 1
        return sparse.csr_array((cells, (self.cell_labels, self.cell_states)), shape)

    def split(self, vector: np.ndarray) -> Parameters:
        """Views of the vector."""
        return Parameters(*(vector[a:b] for a, b in pairwise([*self._ends, None])))

    def first_guess(self, earlier: Parameters | None) -> np.ndarray:
        """The earlier round's, or sharp classes with some junk and some wrong labels."""
        guess = self._filled(0.0)
        if earlier is not None:
            same_cells = len(guess.tilts) == self.n_classes**2
            return np.concatenate(earlier if same_cells else earlier._replace(tilts=guess.tilts))
        guess.weights[:], guess.rate[:] = (3 if self.full else 1) / len(self.scores), logit(0.25)
        guess.junk_level[:] = 0.4 * self.scores.mean(axis=0).max(axis=0).mean()
        return np.concatenate(guess)

    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest value of each parameter. Equal limits switch one off."""
        lower, upper = self._filled(-LARGEST), self._filled(LARGEST)
        lower.weights[:], lower.junk_weight[:] = LEAST_WEIGHT, 0
        if not self.full:
            for side in (lower, upper):
                side.tilts[:] = side.junk_weight[:] = side.junk_level[:] = 0
        if self.noise is Noise.NONE:
            upper.rate[:] = -LARGEST
        return np.concatenate(lower), np.concatenate(upper)

    def step_sizes(self) -> np.ndarray:
        """About the inverse root of each parameter's curvature, which speeds up L-BFGS."""
        steps = self._filled(3.0)
        steps.weights[:], steps.junk_level[:] = 2, 1
        steps.size_weight[:] = (np.mean(self.sizes**2) + 1 / self.total) ** -0.5
        steps.offsets[:] = (self.frequencies / 2 + constants.PRIOR_ROWS / self.total) ** -0.5
        off_diagonal = min(self.n_classes, self.total**0.5)
        steps.tilts[:] = 2 * np.where(self.diagonal, self.n_classes**0.5, off_diagonal)
        return np.concatenate(steps)

    def offsets(self, p: Parameters) -> np.ndarray:
        """Each state's logit where all scores are zero."""
        strength = p.weights.sum()
        classes = np.log(self.frequencies * self.n_classes) + strength * p.size_weight * self.sizes
        junk = strength * p.junk_level if self.full else [LEAST_LOGIT]
        return np.concatenate([classes + p.offsets, junk])

    def transitions(self, p: Parameters) -> Transitions:
        rate = float(expit(p.rate[0]))
        random = rate / self.n_classes + (1 - rate) * self.diagonal
        excess = random * np.exp(p.tilts) - rate / self.n_classes
        totals = rate + np.bincount(self.cell_states, excess)
        floor = rate / totals / self.n_classes
        return Transitions(rate, random, totals, floor, excess / totals[self.cell_states])

    def evaluate(self, vector: np.ndarray) -> tuple[float, np.ndarray, float]:
        """The penalised log-likelihood, its gradient, and the log-likelihood alone."""
        p, gradient = self.split(vector), np.empty(len(vector))
        by, transitions = self.split(gradient), self.transitions(p)
        prior = self._prior(p)
        posterior, fit = self._posterior(prior, transitions)
        value = fit + self._differentiate_transitions(p, transitions, posterior, by)
        by_logit = np.subtract(posterior, prior, out=posterior)
        if self.full:
            value += self._add_junk_prior(prior, by_logit)
        by_logit *= self.weights
        return value + self._differentiate_logits(p, by_logit, by), gradient, fit

    def _filled(self, value: float) -> Parameters:
        return self.split(np.full(self._ends[-1] + len(self.diagonal), value))

    def _free_cells(self) -> np.ndarray:
        """The diagonal and the commonest confusions; with few classes, every cell."""
        diagonal = np.arange(self.n_classes) * (self.n_classes + 1)
        if not self.full:
            return diagonal
        if self.n_classes**2 <= FREE_CELLS:
            return np.arange(self.n_classes**2)
        guesses = self.scores.sum(axis=0).argmax(axis=0)
        seen, counts = np.unique(guesses * self.n_classes + self.labels, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: max(FREE_CELLS, 4 * self.n_classes)]
        return np.union1d(seen[commonest[counts[commonest] > 1]], diagonal)

    def _prior(self, p: Parameters) -> np.ndarray:
        """P(state | x)."""
        dtype, flat = self.scores.dtype, self.scores.reshape(len(p.weights), -1)
        logits = np.empty((self.n_classes + 1, len(self.labels)), dtype)
        np.dot(p.weights.astype(dtype), flat, out=logits[:-1].reshape(-1))
        logits[-1] = p.junk_weight * self.junk_scores
        logits += self.offsets(p).astype(dtype)[:, None]
        logits -= logits.max(axis=0)
        np.exp(np.maximum(logits, LEAST_LOGIT, out=logits), out=logits)
        return np.divide(logits, logits.sum(axis=0), out=logits)

    def _posterior(self, prior: np.ndarray, transitions: Transitions) -> tuple[np.ndarray, float]:
        """P(state | x, label), and the log-likelihood."""
        joint = prior * np.append(transitions.floor, 1).astype(prior.dtype)[:, None]
        joint[-1] *= self.frequencies[self.labels]
        cells = np.maximum(transitions.floor[self.cell_states] + transitions.excess, 1e-15)
        joint.ravel()[self._places] = prior.ravel()[self._places] * cells[self._cells]
        evidence = joint.sum(axis=0)
        joint /= evidence
        return joint, float(self.weights @ np.log(evidence, dtype=float))

    def _differentiate_transitions(
        self, p: Parameters, transitions: Transitions, posterior: np.ndarray, by: Parameters
    ) -> float:
        """Fill in the gradient by the rate and the tilts, and return their log-prior."""
        (rate, random, totals, _, _), rows = (
            transitions,
            constants.PRIOR_ROWS + constants.FEW_CLASS_ROWS / self.n_classes**2,
        )
        in_cells = posterior.ravel()[self._places] * self._pair_weights
        counts = np.bincount(self._cells, in_cells, len(random))
        state_counts = posterior[:-1] @ self.weights
        pulls = ((state_counts + rows) / totals)[self.cell_states]
        by.tilts[:] = counts + random * (rows - pulls * np.exp(p.tilts))
        by_random = counts / random + rows * p.tilts - pulls * np.expm1(p.tilts)
        # Redrawn labels swamp a rare class, so fewer are taken as seen if the classes are unequal.
        wrong_rows = (
            constants.WRONG_ROWS
            * self.full
            * np.exp(np.log(self.frequencies * self.n_classes).mean())
        )
        cost = constants.MOSTLY_RIGHT * self.full * (rate * (1 - 1 / self.n_classes)) ** 4
        by_log_rate = rate * (1 / self.n_classes - self.diagonal) @ by_random
        by_log_rate += state_counts.sum() - counts.sum() + wrong_rows - 4 * cost
        by.rate[:] = by_log_rate * (1 - rate) - rate
        value = rows * (random @ p.tilts - np.log(totals).sum())
        return float(value + wrong_rows * np.log(rate) + np.log1p(-rate) - cost)

    def _add_junk_prior(self, prior: np.ndarray, by_logit: np.ndarray) -> float:
        """A beta prior on the share of junk. It uses up `prior`, and adds to `by_logit`."""
        junk = float(prior[-1] @ self.weights) / self.total + 1e-4
        rows, in_scope = (
            constants.FEW_CLASS_ROWS * (self.frequencies @ self.frequencies) ** 2,
            1.001 - junk,
        )
        against = prior[-1] * prior.dtype.type((rows / in_scope - 1 / junk) / self.total)
        by_logit[-1] -= against
        by_logit += np.multiply(prior, against, out=prior)
        return float(rows * np.log(in_scope) + np.log(junk))

    def _differentiate_logits(self, p: Parameters, by_logit: np.ndarray, by: Parameters) -> float:
        """Fill in the gradient by the parameters of the logits, and return their log-prior."""
        weak, rows = constants.WEAK_PRECISION, constants.PRIOR_ROWS
        sharp, strength = constants.SHARP_ROWS * self.full, p.weights.sum()
        by_offset = by_logit.sum(axis=1)
        by_size, by_junk = by_offset[:-1] @ self.sizes, by_offset[-1] * self.full
        by_strength = by_size * p.size_weight + by_junk * p.junk_level + sharp / strength
        pulls = weak * p.weights + constants.ALIKE_PRECISION * (p.weights - p.weights.mean())
        by.weights[:] = self.scores.reshape(len(pulls), -1) @ by_logit[:-1].ravel()
        by.weights[:] += by_strength - pulls
        by.junk_weight[:] = by_logit[-1] @ self.junk_scores - weak * p.junk_weight
        by.size_weight[:] = strength * by_size - p.size_weight
        by.junk_level[:] = strength * by_junk
        by.offsets[:] = by_offset[:-1] - rows * p.offsets
        squares = pulls @ p.weights + weak * p.junk_weight**2 + p.size_weight**2
        return float(sharp * np.log(strength) - (squares[0] + rows * p.offsets @ p.offsets) / 2)
