"""What each row holds, in a form that no other row has a part in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wsdg.sources.columns import only_rises
from wsdg.sources.source import Source


def row_contents(source: Source) -> Iterator[bytes]:
    """Each row of a table or matrix as bytes, which are the same in every file format.

    A table's encoded features would not do: categories, words and medians come from all its rows.
    """
    from scipy import sparse

    if source.cells is not None:
        numbers = map(_rounded, source.cells.select_dtypes("number").to_numpy())
        texts = source.cells.select_dtypes(exclude="number").to_numpy(dtype=object).tolist()
        for start, row in zip(numbers, texts, strict=True):
            yield start + "\0".join(["", *row]).encode(errors="backslashreplace")
    elif sparse.issparse(source.features):
        rows = sparse.csr_array(source.features)
        for first, stop in zip(rows.indptr, rows.indptr[1:], strict=False):
            yield rows.indices[first:stop].astype("<i8").tobytes() + _rounded(rows.data[first:stop])
    else:
        yield from map(_rounded, np.asarray(source.features))


def as_first_release(source: Source) -> Source:
    """The ids and features that 0.1.0 read from the same table, which its review files hash.

    It read numbers only, and took a column of rising whole numbers for an id.
    """
    if source.cells is None:
        return source
    numbers = source.cells.select_dtypes("number")
    names = [name for name, column in numbers.items() if not only_rises(column.to_numpy())]
    if names == list(source.cells):
        return source
    features, ids = numbers[names].to_numpy(), source.former_ids or source.ids
    return replace(source, ids=ids, features=features, columns=names, cells=None, schema=None)


def _rounded(values: np.ndarray) -> bytes:
    """Single precision hides the last digits, which change when a table is saved again."""
    with np.errstate(over="ignore"):
        return values.astype("<f4").tobytes()
