"""Choose the scaling, the kernels and the bandwidth, by trials on a small sample.

A trial counts the rows whose held-out prediction is their given label. The plainer choice stands
unless the other wins by a margin that chance would rarely give.
"""

import numpy as np

from wsdg.features.basis import Basis
from wsdg.features.blocks import sample_rows
from wsdg.features.maps import Kernel
from wsdg.features.rows import Rows
from wsdg.features.scaling import Columns
from wsdg.features.threads import each
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Ridge, Rule, measure

LANDMARKS = 1536
ALWAYS_GAUSSIAN_ROWS = 5000
TRIAL_ROWS = 800
TRIAL_CLASSES = 10
MARGIN = 2.5  # standard errors
SIMILAR_UNITS = 3.0  # columns whose scales are within this factor need no trial
MIXED_UNITS = 20.0  # the widest column against the median one
NARROWER = (4.0, 16.0, 64.0)


def choose_landmarks(posterior: LabelPosterior, rng: np.random.Generator) -> np.ndarray:
    """All rows, which makes kernels exact, or else a sample with rows from every class."""
    if len(posterior.labels) <= LANDMARKS:
        return np.arange(len(posterior.labels))
    shuffled = rng.permutation(posterior.distinct)
    firsts = np.unique(posterior.labels[shuffled], return_index=True)[1][: LANDMARKS // 2]
    return np.sort(np.r_[shuffled[firsts], np.delete(shuffled, firsts)][:LANDMARKS])


def choose_bases(
    rows: Rows,
    columns: Columns,
    posterior: LabelPosterior,
    landmarks: np.ndarray,
    kernel: Kernel,
    gamma: float | None,
    rng: np.random.Generator,
) -> list[Basis]:
    """The bases to learn in. A kernel that the user specifies in full sees X in its own units."""
    trial = _Trial(posterior, rng)
    if gamma is not None or kernel not in ("auto", "linear", "rbf"):
        rows = Rows(rows.X, rows.index, columns.centring())
    else:
        rows = _scaled(rows, columns, trial)

    kernels = ["linear", "rbf"] if kernel == "auto" else [kernel]
    if gamma is None and "rbf" in kernels:
        gamma = _bandwidth(rows, trial)
        on_trial = kernel == "auto" and len(rows) > ALWAYS_GAUSSIAN_ROWS
        if on_trial and not significantly_better(
            trial.hits(rows, "rbf", gamma), trial.hits(rows), MARGIN
        ):
            kernels = ["linear"]
    build = each if len(rows) == len(landmarks) else map  # larger bases have blocks to share out
    return list(
        build(lambda k: Basis(rows, posterior.weights, landmarks, k, gamma or 1.0), kernels)
    )


class _Trial:
    def __init__(self, posterior: LabelPosterior, rng: np.random.Generator) -> None:
        largest = np.argsort(-posterior.frequencies, kind="stable")[:TRIAL_CLASSES]
        eligible = posterior.distinct[np.isin(posterior.labels[posterior.distinct], largest)]
        self.rows = sample_rows(eligible if len(eligible) else posterior.distinct, TRIAL_ROWS, rng)
        self.labels = np.unique(posterior.labels[self.rows], return_inverse=True)[1]

    def hits(self, rows: Rows, kernel: Kernel = "linear", gamma: float = 1.0) -> np.ndarray:
        ones, targets = np.ones(len(self.rows)), np.eye(self.labels.max() + 1)[self.labels]
        basis = Basis(rows.take(self.rows), ones, np.arange(len(ones)), kernel, gamma)
        moments = measure(basis, targets.__getitem__, targets.shape[1])
        ridge = Ridge(basis, [Rule(1.0, least=0.1).setting(basis, moments)], ones)
        ridge.fit(moments)
        scores = ridge.held_out(slice(None), targets)[0] + moments.mean
        return scores.argmax(axis=1) == self.labels


def significantly_better(challenger: np.ndarray, holder: np.ndarray, margin: float) -> bool:
    """McNemar's test."""
    return challenger.sum() - holder.sum() > margin * np.sqrt((challenger != holder).sum())


def _scaled(by_column: Rows, columns: Columns, trial: _Trial) -> Rows:
    """Columns that share a unit are evened out only halfway: a new domain may stir a quiet one."""
    magnitude = columns.magnitude[columns.magnitude > 0]
    if not len(magnitude) or magnitude.max() < SIMILAR_UNITS * magnitude.min():
        return by_column
    halfway = Rows(by_column.X, by_column.index, columns.scaler(power=0.5))
    mixed = magnitude.max() > MIXED_UNITS * np.median(magnitude)
    holder, challenger = (by_column, halfway) if mixed else (halfway, by_column)
    return (
        challenger
        if significantly_better(trial.hits(challenger), trial.hits(holder), MARGIN)
        else holder
    )


def _bandwidth(rows: Rows, trial: _Trial) -> float:
    """1 suits scaled rows. Narrower kernels are tried only while they still reach a neighbour."""
    sample = rows.take(trial.rows)
    products, lengths, _ = sample.inner(sample)
    np.fill_diagonal(products, -np.inf)
    nearest = np.median((lengths - 2 * products).min(axis=1) + lengths)
    candidates = [gamma for gamma in NARROWER if gamma * nearest < 0.5]
    best, best_hits = 1.0, trial.hits(rows, "rbf") if candidates else np.empty(0)
    for gamma in candidates:
        hits = trial.hits(rows, "rbf", gamma)
        if significantly_better(hits, best_hits, MARGIN):
            best, best_hits = gamma, hits
    return best
