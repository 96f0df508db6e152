"""Feature maps: the scaled row itself, or its kernel values against some training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from wsdg.features.rows import Rows

Kernel = str | Callable[[Any, Any], Any]


@dataclass(frozen=True)
class FeatureMap:
    """Without `landmarks` this is the identity. With a precomputed kernel they are row numbers."""

    kernel: Kernel = "linear"
    gamma: float = 1.0
    landmarks: Any = None

    @classmethod
    def against(cls, rows: Rows, kernel: Kernel, gamma: float = 1.0) -> Self:
        """The map whose landmarks are `rows`."""
        return cls(kernel, gamma, rows.index if kernel == "precomputed" else rows.X[rows.index])

    def width(self, rows: Rows) -> int:
        """The cells that one of `rows` takes on its way through the map."""
        return rows.shape[1] if self.landmarks is None else max(self.landmarks.shape[0], rows.width)

    def __call__(self, rows: Rows) -> np.ndarray:
        if self.landmarks is None:
            return rows[:]
        if self.kernel == "precomputed":
            return _checked(rows.raw()[:, self.landmarks], rows, len(self.landmarks))
        if callable(self.kernel):
            return _checked(self.kernel(rows.raw(), self.landmarks), rows, self.landmarks.shape[0])
        landmarks = replace(rows, X=self.landmarks, index=np.arange(self.landmarks.shape[0]))
        values, lengths, landmark_lengths = rows.inner(landmarks)
        if self.kernel == "rbf":
            values *= 2 * self.gamma
            values -= self.gamma * lengths[:, None]
            values -= self.gamma * landmark_lengths
            np.exp(np.minimum(values, 0, out=values), out=values)
        return values


def _checked(values: Any, rows: Rows, n_landmarks: int) -> np.ndarray:
    values = np.array(
        values.toarray() if sparse.issparse(values) else values, rows.dtype, order="C"
    )
    if values.shape != (len(rows), n_landmarks):
        raise ValueError(
            f"kernel(A, B) must return a matrix with a row for each of A's and a column for each "
            f"of B's: expected shape {(len(rows), n_landmarks)}, got {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("kernel(A, B) returned NaN or infinity.")
    return values
