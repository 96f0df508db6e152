"""What is usual in each class. No cue counts that against the class's members."""

import math

import numpy as np

from wsdg.features.blocks import sample_rows

SAMPLE_ROWS = 3000


def split_by_class(values: np.ndarray, codes: np.ndarray, n_classes: int) -> list[np.ndarray]:
    """Each class's values, in order."""
    ends = np.cumsum(np.bincount(codes, minlength=n_classes))
    return np.split(values[np.argsort(codes, kind="stable")], ends[:-1])


def by_class(values: np.ndarray, codes: np.ndarray, n_classes: int, share: float) -> np.ndarray:
    """The quantile of `values` among each class's rows, or among all rows for an empty class."""
    parts = split_by_class(values, codes, n_classes)
    overall = None if all(map(len, parts)) else _quantile(values, share)
    return np.array([_quantile(part, share) if len(part) else overall for part in parts])


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """`np.quantile` along the rows, at a tenth of its cost on the few rows of a class."""
    ordered, place = np.sort(values, axis=0), share * (len(values) - 1)
    low, high = ordered[int(place)], ordered[math.ceil(place)]
    return low + (high - low) * (place - int(place))


def sample_by_class(
    rows: np.ndarray, codes: np.ndarray, least: int, rng: np.random.Generator
) -> np.ndarray:
    """An equal share of SAMPLE_ROWS from each class, or `least` rows if that is more."""
    n_classes = codes.max() + 1
    count, parts = (
        max(SAMPLE_ROWS // n_classes, least),
        split_by_class(rows, codes[rows], n_classes),
    )
    return np.sort(np.concatenate([sample_rows(part, count, rng) for part in parts]))
