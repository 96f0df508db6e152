"""Scaled rows of a matrix, worked out when they are asked for."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from wsdg.features.blocks import WIDE, blocks
from wsdg.features.scaling import Scaler
from wsdg.features.threads import each


@dataclass(frozen=True)
class Rows:
    """Stands for scaler.transform(X[index]), where X is dense, memory-mapped or CSR."""

    X: Any
    index: np.ndarray
    scaler: Scaler
    single: bool = False
    """Whether scaled rows are rounded to float32, which halves the cost of all that follows."""

    @classmethod
    def of(cls, X: Any, scaler: Scaler) -> Self:
        """All the rows of X."""
        return cls(X, np.arange(X.shape[0]), scaler)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.X.shape[1]

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32) if self.single else self.scaler.centre.dtype

    @property
    def stays_sparse(self) -> bool:
        return sparse.issparse(self.X) and self.X.shape[1] > WIDE

    @property
    def width(self) -> int:
        """The cells that one row takes in a block."""
        return self.X.nnz // self.X.shape[0] if self.stays_sparse else self.X.shape[1]

    def take(self, rows: slice | np.ndarray) -> Self:
        """Some of the rows."""
        return replace(self, index=self.index[rows])

    def raw(self) -> Any:
        """The rows as the user gave them."""
        whole = len(self) == self.X.shape[0] and (np.diff(self.index) == 1).all()
        return self.X if whole else self.X[self.index]

    def points(self) -> Any:
        """What domains and adaptation work on: scaled rows, or wide ones as they came."""
        return self.raw() if self.shape[1] > WIDE else self

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.scaler.transform(self.X[self.index[rows]]).astype(self.dtype, copy=False)

    def __matmul__(self, matrix: np.ndarray) -> np.ndarray:
        parts = (self.take(block) for block in blocks(len(self), self.width))
        return np.concatenate(list(each(lambda part: part._times(matrix), parts)))

    def _times(self, matrix: np.ndarray) -> np.ndarray:
        if not self.stays_sparse:
            return self[:] @ matrix
        scaled, centre, _, factors = self.uncentred()
        return ((scaled @ matrix - centre @ matrix) * factors[:, None]).astype(self.dtype)

    def inner(self, other: "Rows") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inner products with the other's rows, then the squared lengths of these and of those."""
        if not (self.stays_sparse or other.stays_sparse):
            left = self[:]
            right = left if other is self else other[:]
            return left @ right.T, row_norms(left, squared=True), row_norms(right, squared=True)
        left, centre, left_lengths, left_factors = self.uncentred()
        right, _, right_lengths, right_factors = other.uncentred()
        products = safe_sparse_dot(left, right.T, dense_output=True)
        products -= (left @ centre)[:, None] + (right @ centre - centre @ centre)
        products *= np.outer(left_factors, right_factors)
        lengths = left_lengths * left_factors**2, right_lengths * right_factors**2
        return products.astype(self.dtype), *lengths

    def uncentred(self) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """Sparse x · scale, the centre that it lacks, ‖u‖² and the row factors."""
        scale = self.scaler.scale.astype(float)
        scaled, centre = (
            sparse.csr_array(self.raw(), dtype=float, copy=True),
            self.scaler.centre * scale,
        )
        scaled.sum_duplicates()
        scaled.data *= scale[scaled.indices]
        lengths = row_norms(scaled, squared=True) - 2 * (scaled @ centre) + centre @ centre
        lengths = np.maximum(lengths, 0)
        return scaled, centre, lengths, self.scaler.row_factors(lengths)
