"""Work on a few rows at a time, so that no step holds a copy of the whole matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Block = slice | np.ndarray
"""Some rows."""

BLOCK_CELLS = 2**20
MIN_BLOCK_ROWS = 64
WIDE = 2048
"""Past this many columns no d × d matrix is formed, and sparse rows stay sparse even in a block."""


def blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Consecutive slices of rows, each of about BLOCK_CELLS cells."""
    step = max(MIN_BLOCK_ROWS, BLOCK_CELLS // max(width, 1))
    return (slice(first, first + step) for first in range(0, n_rows, step))


def row_argmax(matrix: np.ndarray) -> np.ndarray:
    """`matrix.argmax(axis=1)`, which would first copy the whole of a view such as `[:, :-1]`."""
    return np.concatenate([matrix[block].argmax(axis=1) for block in blocks(*matrix.shape)])


def working_type(X: Any) -> np.dtype:
    """float32 where that holds X's values exactly, and float64 otherwise."""
    return np.dtype(np.float32 if np.can_cast(X.dtype, np.float32) else np.float64)


def sample_rows(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` of `rows`, in order."""
    return rows if len(rows) <= count else np.sort(rng.choice(rows, count, replace=False))
