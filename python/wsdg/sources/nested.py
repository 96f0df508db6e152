"""Cells that hold more than a number or a text: vectors, lists, records and pictures."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wsdg.sources.grids import check_shape
from wsdg.sources.members import Member
from wsdg.sources.source import as_text

if TYPE_CHECKING:
    import pandas as pd

# A shorter list of whole numbers is a few codes or a box, and no features.
_WHOLE_NUMBERS = 16
_MAX_DEPTH = 3
_WRITTEN_VECTOR = re.compile(r"\s*\[[\[\s]*[-+.\d][-+.,\deE\s\[\]]*\]\s*")
_PUNCTUATION = str.maketrans("[],", "   ")


def flatten(
    name: object, table: pd.DataFrame, spreads: Callable[[str], bool], depth: int = 0
) -> pd.DataFrame:
    """Give a vector's numbers the columns `v[0]`, `v[1]`, and a record's fields `r.a`, `r.b`.

    A list becomes text if it is no vector, or `spreads` passes over its column. A picture becomes a
    `Member`.
    """
    import pandas as pd

    spread = []
    table = table.copy(deep=False)
    for column in [column for column, kind in table.dtypes.items() if kind.kind == "O"]:
        cells = table[column].to_numpy(dtype=object, na_value=None)
        firsts = list(islice((cell for cell in cells if cell is not None), 5))
        kinds = set(map(type, cells))
        if kinds <= {dict, type(None)} and any(firsts) and depth < _MAX_DEPTH:
            fields = from_records(name, [cell or {} for cell in cells], len(cells))
            fields = fields.set_axis(table.pop(column).index).add_prefix(f"{column}.")
            spread.append(flatten(name, fields, spreads, depth + 1))
        elif spreads(column) and (length := _vector_length(firsts)):
            spread.append(_spread(name, table.pop(column), cells, length))
        elif any(picture_suffix(cell) or hasattr(cell, "getbands") for cell in firsts):
            pictures = [_picture(name, row, cell) for row, cell in enumerate(cells)]
            table[column] = pd.Series(pictures, table.index, dtype=object)
        elif any(kind.__hash__ is None or kind is tuple for kind in kinds):
            table[column] = pd.Series(list(map(_joined, cells)), table.index, dtype=object)
    return pd.concat([table, *spread], axis=1) if spread else table


def from_records(name: object, records: list[dict[Any, Any]], size: int) -> pd.DataFrame:
    """A table of cells that keep their types: a long id stays whole beside a missing one."""
    import pandas as pd

    columns = list(dict.fromkeys(key for record in records for key in record))
    check_shape(name, len(records), len(columns), size + sum(map(len, records)))
    table = pd.DataFrame(records, columns=columns, dtype=object)
    for column, cells in list(table.items()):
        kinds = set(map(type, cells.dropna()))
        if kinds and kinds <= {int, float} and not (kinds == {int} and cells.hasnans):
            table[column] = cells.infer_objects()
    return table


def picture_suffix(cell: object) -> str:
    """The suffix for a picture's bytes, and "" for any other cell."""
    from wsdg.sources.media import is_media

    if not isinstance(cell, bytes | bytearray):
        return ""
    if not is_media(Member.holding(bytes(cell), Path(), "cell")):
        return ""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(cell)) as picture:
            return f".{picture.format}".lower().replace("jpeg", "jpg").replace("mpo", "jpg")
    except Exception:  # It will be skipped, with the reason.
        return ".jpg"


def _picture(name: object, row: int, cell: Any) -> Member:
    if hasattr(cell, "getbands"):  # a Pillow image
        from wsdg.sources.media import as_picture

        as_picture(cell).save(stream := io.BytesIO(), "PNG", compress_level=1)
        cell = stream.getvalue()
    data = bytes(cell) if isinstance(cell, bytes | bytearray) else b""
    return Member.holding(data, Path(str(name)), f"{row}{picture_suffix(data) or '.jpg'}")


def _vector(cell: Any) -> np.ndarray:
    """The cell's numbers, in one row. Any other cell gives none."""
    try:
        if isinstance(cell, str):  # as Python, JSON or NumPy writes a list
            is_closed = cell.rstrip().endswith("]")
            return np.array(cell.translate(_PUNCTUATION).split() if is_closed else [], dtype=float)
        if not (isinstance(cell, list | tuple) or np.ndim(cell)) or np.ma.is_masked(cell):
            return np.empty(0)
        values = np.asarray(cell)
        if values.dtype == object and values.size and np.ndim(values.flat[0]):
            values = np.concatenate([_vector(part) for part in values.flat])
        return values.ravel() if values.dtype.kind in "iuf" else np.empty(0)
    except (ValueError, TypeError, RuntimeError):
        return np.empty(0)


def _vector_length(cells: list[Any]) -> int:
    """How many features a column has that starts with these cells, or 0 if they are no vectors."""
    lengths, are_whole = [], True
    for cell in cells:
        if not isinstance(cell, str):
            lengths.append(len(values := _vector(cell)))
            are_whole &= values.dtype.kind != "f" or not len(values)
        elif _WRITTEN_VECTOR.fullmatch(cell):
            lengths.append(len(cell.translate(_PUNCTUATION).split()))
            are_whole &= not {*".eE"} & {*cell}
    lengths = list(filter(None, lengths))
    if 2 * len(lengths) <= len(cells) or (are_whole and min(lengths) < _WHOLE_NUMBERS):
        return 0
    # Whole numbers of several lengths are token ids or the like.
    return 0 if are_whole and len(set(lengths)) > 1 else lengths[0]


def _spread(name: object, column: pd.Series, cells: np.ndarray, length: int) -> pd.DataFrame:
    import pandas as pd

    check_shape(name, 0, length, 0)
    vectors = []
    for row, cell in zip(column.index, cells, strict=True):
        vectors.append(_vector(cell))
        if len(vectors[-1]) != length:
            is_cut = isinstance(cell, str) and "..." in cell
            fault = "was cut short by NumPy's '...'" if is_cut else f"is not {length} numbers"
            raise ValueError(
                f"{name}, row {row}: {column.name!r} {fault}. Give each row a whole vector "
                "(from NumPy, with .tolist()), or leave the column out with --ignore."
            )
    names = [f"{column.name}[{i}]" for i in range(length)]
    return pd.DataFrame(np.stack(vectors), column.index, names, copy=False)


def _joined(cell: Any) -> Any:
    """A list of tags, say, as one text."""
    if isinstance(cell, np.ndarray):
        cell = np.atleast_1d(cell).tolist()
    if isinstance(cell, list | tuple):
        return " ".join(str(p) if isinstance(p, np.ndarray) else as_text(p) for p in cell)
    return str(cell) if cell.__hash__ is None else cell
