"""Choose the scaling, the kernels and the bandwidth, by trials on a small sample.

A trial counts the rows whose held-out prediction is their given label, in a sample whose classes
are as equal as the data allows. The plainer choice stands unless the other is significantly better.
"""

from dataclasses import replace

import numpy as np

from wsdg.features.basis import Basis
from wsdg.features.maps import Kernel
from wsdg.features.rows import Rows
from wsdg.features.scaling import Columns
from wsdg.features.significance import significantly_better
from wsdg.features.threads import each
from wsdg.features.training import ranks_within
from wsdg.held_out.posterior import LabelPosterior
from wsdg.held_out.ridge import Ridge, choose_penalty, measure

LANDMARKS = 1536
# A Gaussian part that a trial does not call for gets fewer landmarks the more rows there are: all
# up to the first of these numbers of rows, and none past the second.
EXACT_GAUSSIAN_ROWS, ALWAYS_GAUSSIAN_ROWS = 1024, 5000
TRIAL_ROWS = 800
TRIAL_CLASSES = 10
STEP = 4.0  # between the bandwidths that are tried


def choose_landmarks(posterior: LabelPosterior, rng: np.random.Generator) -> np.ndarray:
    """All distinct rows, which makes kernels exact, or else a sample that favours rare classes."""
    return _even_sample(posterior.distinct, posterior.labels, LANDMARKS, rng)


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

    if gamma is None and kernel in ("auto", "rbf"):
        gamma = _bandwidth(rows, trial)
        on_trial = kernel == "auto" and len(posterior.distinct) > EXACT_GAUSSIAN_ROWS
    else:
        gamma, on_trial = gamma or 1.0, False
    parts = dict.fromkeys(("linear", "rbf") if kernel == "auto" else (kernel,), landmarks)
    is_large = len(posterior.distinct) > ALWAYS_GAUSSIAN_ROWS
    # On many rows the Gaussian part costs ten times the rest, so a second sample must agree.
    if on_trial and not (
        trial.favours_gaussian(rows, gamma)
        and (not is_large or _Trial(posterior, rng).favours_gaussian(rows, gamma))
    ):
        count = EXACT_GAUSSIAN_ROWS**2 // len(posterior.distinct)
        parts["rbf"] = _even_sample(landmarks, posterior.labels, count, rng)
        if is_large:
            del parts["rbf"]
    build = each if len(rows) == len(landmarks) else map  # larger bases have blocks to share out
    return list(build(lambda k: Basis(rows, posterior.weights, parts[k], k, gamma), parts))


def _even_sample(
    rows: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` of `rows`, in order, drawn from each class in turn while it lasts."""
    if len(rows) <= count:
        return rows
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[np.argsort(ranks_within(labels[shuffled]), kind="stable")[:count]])


class _Trial:
    def __init__(self, posterior: LabelPosterior, rng: np.random.Generator) -> None:
        labels, distinct = posterior.labels, posterior.distinct
        sizes = np.bincount(labels[distinct])
        eligible = np.isin(labels[distinct], np.argsort(-sizes, kind="stable")[:TRIAL_CLASSES])
        self.rows = _even_sample(distinct[eligible], labels, TRIAL_ROWS, rng)
        _, self._labels, counts = np.unique(labels[self.rows], False, True, True)
        self._targets = np.eye(len(counts))[self._labels]
        self._weights = (counts.mean() / counts)[self._labels]

    def favours_gaussian(self, rows: Rows, gamma: float) -> bool:
        return significantly_better(self.hits(rows, "rbf", gamma), self.hits(rows))

    def hits(self, rows: Rows, kernel: Kernel = "linear", gamma: float = 1.0) -> np.ndarray:
        """Each row's part in the balanced accuracy."""
        # Centred scores favour the class whose chance has risen most, be it large or small.
        scores = self._held_out(rows, kernel, gamma) / np.sqrt(self._targets.mean(axis=0))
        return self._weights * (scores.argmax(axis=1) == self._labels)

    def merits(self, rows: Rows, kernel: Kernel = "linear", gamma: float = 1.0) -> np.ndarray:
        """Each row's squared error, negated. It shows a smaller difference than hits do."""
        residuals = self._targets - self._targets.mean(axis=0) - self._held_out(rows, kernel, gamma)
        return -np.square(residuals).sum(axis=1)

    def _held_out(self, rows: Rows, kernel: Kernel, gamma: float) -> np.ndarray:
        ones = np.ones(len(self.rows))
        basis = Basis(rows.take(self.rows), ones, np.arange(len(ones)), kernel, gamma)
        moments = measure(basis, self._targets.__getitem__, self._targets.shape[1])
        ridge = Ridge(basis, choose_penalty(basis, moments, self._targets.__getitem__, ones), ones)
        ridge.fit(moments)
        return ridge.held_out(slice(None), self._targets)


def _scaled(rows: Rows, columns: Columns, trial: _Trial) -> Rows:
    """The rows in one unit or by column: as the columns suggest, unless a trial disagrees."""
    challenger = replace(rows, scaler=columns.scaler(one_unit=not columns.seem_one_unit))
    holder, scales = rows, (rows.scaler.scale, challenger.scaler.scale)
    if np.allclose(*scales, rtol=0.5, atol=0):
        return holder
    return (
        challenger if significantly_better(trial.hits(challenger), trial.hits(holder)) else holder
    )


def _bandwidth(rows: Rows, trial: _Trial) -> float:
    """1 suits scaled rows. Where rows are dense, others are tried that still reach a neighbour."""
    sample = rows.take(trial.rows)
    products, lengths, _ = sample.inner(sample)
    np.fill_diagonal(products, -np.inf)
    nearest = np.median((lengths - 2 * products).min(axis=1) + lengths)
    if STEP * nearest >= 0.5:
        return 1.0
    best, merits = 1.0, trial.merits(rows, "rbf")
    for candidates in ([g for g in STEP ** np.arange(1, 4) if g * nearest < 0.5], [1 / STEP]):
        for gamma in candidates:
            if not significantly_better(other := trial.merits(rows, "rbf", gamma), merits):
                break
            best, merits = float(gamma), other
        if best != 1:
            break
    return best
