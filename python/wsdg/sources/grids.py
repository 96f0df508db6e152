"""What text tables and workbooks share: a header among other rows, and limits on size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 100_000
MAX_UNPACKED_TABLE_BYTES = 1 << 30
# A written cell takes a byte or more. Cells that short rows leave out cost memory, but no bytes.
MAX_UNWRITTEN_CELLS = 20_000_000


def check_unpacked(name: object, size: int) -> None:
    if size > MAX_UNPACKED_TABLE_BYTES:
        raise ValueError(
            f"{name} unpacks to over {MAX_UNPACKED_TABLE_BYTES / 2**30:g} GiB, which is the limit "
            "for a compressed table or a workbook. Give it as plain CSV, or as Parquet."
        )


def check_shape(name: object, rows: int, columns: int, size: int) -> None:
    """Refuse a table of `size` bytes that would take far more memory than it has content."""
    if columns > MAX_COLUMNS:
        raise ValueError(f"{name} has more than {MAX_COLUMNS:,} columns. Use an .npz file.")
    if rows * (columns + 1) > size + MAX_UNWRITTEN_CELLS:
        raise ValueError(
            f"{name} has {rows:,} rows of {columns:,} columns, and over {MAX_UNWRITTEN_CELLS:,} "
            "of these cells are not written. Remove empty rows and stray cells, or use a sparse "
            ".npz file."
        )


def find_header(
    name: object, rows: Sequence[Sequence[str]], given: Sequence[str] | None
) -> tuple[int, list[str]]:
    """Return how many rows lie above the data, and the names of the columns.

    The header is the first row that is more than half as full as a full one; a title is not. A
    column without a name is called "Unnamed: N", as in pandas.
    """
    # The first cell counts even when it is empty, as it is above a pandas index.
    filled = [sum(map(bool, row[1:])) + any(row) for row in rows]
    counts = [count for count in filled if count]
    if not counts:
        raise ValueError(f"{name} is empty.")
    # Further down, a few rows may spill past the header.
    full = max(*counts[:10], np.quantile(counts, 0.9))
    above = 0 if given else 1 + next(i for i, count in enumerate(filled) if 2 * count > full)
    names = [cell.strip() or f"Unnamed: {i}" for i, cell in enumerate(given or rows[above - 1])]
    if names[0] == "Unnamed: 0" and names[0] in names[1:]:  # saved with its index twice over
        names[0] += ".0"
    where = "--header must list the columns" if given else f"Row {above} must be the header"
    check_names(name, names, f"{where}, with a different name for each column.")
    return above, names


def check_names(name: object, names: Sequence[str], advice: str = "Rename one.") -> None:
    if repeated := [column for column, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{name} has two columns named {repeated[0][:60]!r}. {advice}")


def under_header(name: object, body: pd.DataFrame, names: list[str], above: int) -> pd.DataFrame:
    """Name the columns, and drop blank rows, repeats of the header and blank unnamed columns.

    The index is the row in a spreadsheet.
    """
    import pandas as pd

    body.index = pd.RangeIndex(above + 1, above + 1 + len(body))
    filled = body.notna().to_numpy(dtype=bool)
    if (overlong := filled[:, len(names) :].any(axis=1)).any():
        raise ValueError(
            f"{name}: row {body.index[overlong.argmax()]} has more cells than the header. Look "
            "for a stray cell, quote or separator, or name the separator with --delimiter."
        )
    named = [i for i, column in enumerate(names) if column != f"Unnamed: {i}"]
    kept = sorted({*named, *np.flatnonzero(filled.any(axis=0)).tolist()})
    rows = filled.any(axis=1)
    if len(named) > 1:  # Files that were joined with `cat` bring their headers along.
        repeats = np.arange(len(body))
        for i in reversed(named):
            if len(repeats):
                repeats = repeats[body[i].iloc[repeats].isin([names[i]]).to_numpy()]
        rows[repeats] = False
    table = body[kept].set_axis([names[i] for i in kept], axis=1)
    return table if rows.all() else table[rows]
