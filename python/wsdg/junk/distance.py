"""Junk among rows of any kind, by Euclidean distance in the fit's units.

Nothing is known here of how far apart unrelated rows are, and a class may have a second mode as
far off as another class. So a training row is junk only if it is well beyond the other classes.
A new row is out of scope sooner: if it is farther from the training rows than held-out ones are.
"""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtri

from wsdg.features.blocks import blocks
from wsdg.features.rows import Rows
from wsdg.features.scaling import Scaler
from wsdg.features.threads import each
from wsdg.junk.classes import by_class

FAR = 3.0  # deviations of the log distance between classes, at which a row is as likely junk as not
SLOPE = 2.5  # log-odds for each such deviation
NEAR_SHARE = 0.8  # of the rows, which set the units
GLIMPSE_ROWS = 200
CENTRES, ROWS_PER_CENTRE, LEAST_ROWS = 256, 6, 3
HELD_OUT_SHARE = 0.95  # of the held-out rows, which are within the radius


def far_log_odds(rows: Rows, codes: np.ndarray, sample: np.ndarray, n_classes: int) -> np.ndarray:
    """Of each row being junk, from its distance to the median of the class in `codes`."""
    rows = replace(rows, scaler=replace(rows.scaler, softness=None))
    points, labels = rows[sample], codes[sample]
    # In a column of categories or counts, a rare value is far from the rest and means nothing odd.
    ordered = np.sort(points[:: len(points) // GLIMPSE_ROWS + 1], axis=0)
    measured = np.count_nonzero(np.diff(ordered, axis=0), axis=0) > len(ordered) / 2
    if not measured.any():
        return np.full(len(rows), -np.inf)
    medians = by_class(points, labels, n_classes, 0.5).astype(points.dtype)
    # Far rows shrink the columns that they stand out in, so the units are taken again without them.
    lengths = _log_lengths((points - medians[labels])[:, measured])
    variances = points[lengths <= np.quantile(lengths, NEAR_SHARE)].var(axis=0)
    variances = np.maximum(variances, np.quantile(variances[measured], 0.75) / 4)
    scale = (measured / np.sqrt(measured.sum() * variances + 1e-12)).astype(points.dtype)

    def distances(block: slice) -> np.ndarray:
        return _log_lengths((rows[block] - medians[codes[block]]) * scale)

    own = np.concatenate(list(each(distances, blocks(*rows.shape))))
    others = np.random.default_rng(0).integers(1, n_classes, len(sample)) + labels
    between = _log_lengths((points - medians[others % n_classes]) * scale)
    usual = np.maximum(np.median(between), by_class(own[sample], labels, n_classes, 0.5))[codes]
    return SLOPE * ((own - usual) / _deviation(between, measured.sum()) - FAR)


class Neighbourhood(NamedTuple):
    """Where the training rows lie: within a radius of the means of small groups of them."""

    scaler: Scaler
    centres: Any  # (centres, features), in X's own units
    radius: float  # as the log of a squared distance
    deviation: float

    @classmethod
    def of(cls, rows: Rows, codes: np.ndarray) -> Self:
        """From rows in random order, of which every third is held out to set the radius."""
        if not rows.stays_sparse:  # the length of a wide sparse row is that of its document
            rows = replace(rows, scaler=replace(rows.scaler, softness=None))
        held = np.arange(len(rows)) % 3 == 2
        held[np.unique(codes, return_index=True)[1]] = False
        kept, labels = rows.take(~held), codes[~held]
        seeds = np.arange(min(CENTRES, len(kept) // ROWS_PER_CENTRE + 1))
        nearest = _squared_distances(kept, kept.take(seeds).raw()).argmin(axis=1)
        centres = [_means(kept, labels, 1), _means(kept, nearest, LEAST_ROWS)]
        stacked = sparse.vstack(centres, "csr") if sparse.issparse(rows.X) else np.vstack(centres)
        found = cls(rows.scaler, stacked, 0.0, 1.0)
        distances = found._log_distances(rows.take(held) if held.any() else rows)
        deviation = _deviation(distances, rows.shape[1])
        # Few held-out rows understate how far the next one may be.
        slack = 4 / np.sqrt(len(distances))
        typical = np.median(distances) + ndtri(HELD_OUT_SHARE) * _least_deviation(rows.shape[1])
        radius = float(max(np.quantile(distances, HELD_OUT_SHARE), typical) + slack * deviation)
        return found._replace(radius=radius, deviation=deviation)

    def in_scope(self, X: Any) -> np.ndarray:
        excess = self._log_distances(Rows.of(X, self.scaler)) - self.radius
        return expit(-SLOPE * excess / self.deviation)

    def _log_distances(self, rows: Rows) -> np.ndarray:
        parts = blocks(len(rows), max(rows.width, self.centres.shape[0]))
        nearest = list(each(lambda b: _squared_distances(rows.take(b), self.centres).min(1), parts))
        return _log(np.concatenate(nearest))


def _means(rows: Rows, groups: np.ndarray, least: int) -> Any:
    """The mean of each group of at least `least` rows."""
    sizes = np.bincount(groups)
    shares = sparse.csr_array(
        (1 / sizes[groups], (groups, np.arange(len(groups)))), dtype=rows.dtype
    )
    return shares[sizes >= least] @ rows.raw().astype(rows.dtype)


def _squared_distances(rows: Rows, centres: Any) -> np.ndarray:
    products, lengths, centre_lengths = rows.inner(Rows.of(centres, rows.scaler))
    return lengths[:, None] - 2 * products + centre_lengths


def _log_lengths(offsets: np.ndarray) -> np.ndarray:
    return _log(np.einsum("ij,ij->i", offsets, offsets))


def _log(squared_distances: np.ndarray) -> np.ndarray:
    """The floor, against a mean squared length of 1, keeps equal rows a little apart."""
    return np.log(np.maximum(squared_distances, 0) + 0.01, dtype=float)


def _deviation(log_distances: np.ndarray, n_columns: int) -> float:
    """A standard deviation from quantiles, which leave junk out."""
    shares = np.array([0.3, 0.8])
    spread = np.diff(np.quantile(log_distances, shares)) / np.diff(ndtri(shares))
    return max(spread.item(), _least_deviation(n_columns))


def _least_deviation(n_columns: int) -> float:
    """That of the log of a squared length, in independent normal columns."""
    return max((2 / n_columns) ** 0.5, 0.05)
