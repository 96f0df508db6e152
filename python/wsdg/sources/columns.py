"""Tell what a table's columns are, from their names and their cells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from wsdg.sources.media import PICTURE_SUFFIXES
from wsdg.sources.source import as_text
from wsdg.sources.videos import VIDEO_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

LABEL_NAMES = ("label", "labels", "class", "class_name", "category", "target")
CAPTION_NAMES = ("caption", "captions", "text", "description", "title", "tags", "alt")
PATH_NAMES = ("path", "file_path", "image_path", "file", "file_name", "image", "video")

_ID_NAME = re.compile(
    r"(?i:id|ids|uid|uuid|key|#|idx|index|row|level_0|__index_level_\d__|unnamed: [\d.]+"
    r"|.*[ _.-](id|idx)|id[ _.-].*|(row|image|item|sample|photo|record)[ _.-]?"
    r"(id|index|no\.?|nr|num|number)|(label|class)[ _.-]?(id|index))|.*[a-z]I[dD]"
)
# These may also be measurements, so they count only if no value repeats.
_COUNTER_NAME = re.compile(r"(?i)n|no\.?|nr|num|number|sample|item|record|rank|serial")
_RESTATING_ROWS = 15  # beyond one a class; with fewer, a column could follow the labels by chance
# Digits without letters, but for an exponent or a short unit. Dates and times are text.
_NUMBER_LIKE = re.compile(r"(?i)(?!\d+[-/:.]\d+[-/:.]\d)\W*\d[\d\W]*(e[-+]?\d+| [^\W\d]{1,3})?")


def folded(name: str) -> str:
    """Reduce a name to what stays the same when it is typed again."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(names: Iterable[str], *wanted: str) -> str | None:
    """Return the first wanted name that is there, as it is spelled there, in any letter case."""
    names = list(names)
    alike = {folded(name): name for name in reversed(names)}
    found = (name if name in names else alike.get(folded(name)) for name in wanted)
    return next((name for name in found if name is not None), None)


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def is_label_name(name: str) -> bool:
    """Whether a column is some label, such as `true_label`, which would give the answer away."""
    return folded(name).endswith("label") or folded(name) in map(folded, LABEL_NAMES)


def counts_rows(column: pd.Series) -> bool:
    """Whether a column is whole numbers that only tell the rows apart, whatever its name."""
    if column.dtype.kind not in "iuf" or len(column) < 2:
        return False
    if not all(value % 1 == 0 for value in column.head(20).dropna()) or not column.is_unique:
        return False
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    is_range = np.ptp(values) == len(values) - 1
    return bool(
        _COUNTER_NAME.fullmatch(str(column.name))
        or (is_range and len(values) >= 5)
        or (column.is_monotonic_increasing and len(values) >= 20)
    )


def restating_labels(table: pd.DataFrame, names: list[str], label: str) -> list[str]:
    """Return the columns that hold the label in another form, and would vouch for wrong ones.

    Such a column has one value in each class. Either each class has its own, as with a code, or the
    column is named after the label's, as with one-hot columns.
    """
    codes, classes = table[label].factorize(use_na_sentinel=False)
    if len(classes) < 2 or len(codes) - len(classes) < _RESTATING_ROWS:
        return []
    firsts = np.unique(codes, return_index=True)[1]
    found = []
    for name in names:
        values = table[name].to_numpy()
        if values.dtype.kind not in "biuf":
            continue
        by_class = values[firsts]
        if all((values[rows] == by_class[codes[rows]]).all() for rows in (slice(99), slice(None))):
            is_code = len(set(by_class)) == len(classes)
            if is_code or folded(name).startswith(folded(label)):
                found.append(name)
    return found


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is meant as numbers, even if some are misspelled or missing."""
    if column.dtype.kind in "biuf":
        return bool(column.notna().any())
    cells = _some_cells(column)
    numbers = sum(bool(_NUMBER_LIKE.fullmatch(c)) or c in ("True", "False") for c in cells)
    return column.dtype.kind == "O" and 2 * numbers >= len(cells) > 0


def holds_paths(column: pd.Series) -> bool:
    cells = [cell.lower() for cell in _some_cells(column)] if column.dtype.kind == "O" else []
    files = sum(c.endswith(PICTURE_SUFFIXES + VIDEO_SUFFIXES) and "://" not in c for c in cells)
    return 2 * files > len(cells)


def cells_as_text(column: pd.Series) -> list[str]:
    return [as_text(cell) for cell in column.to_numpy(dtype=object, na_value=None)]


def _some_cells(column: pd.Series) -> list[str]:
    """Sample the whole column, passing over the usual spellings of a missing number."""
    filled = column.dropna()
    cells = cells_as_text(filled.iloc[:: len(filled) // 1000 + 1])
    return [cell for cell in cells if cell.lower() not in ("na", "n/a", "nan", "null", "?", "-")]


def only_rises(values: np.ndarray) -> bool:
    """Whether a column is twenty or more whole numbers, each above the last."""
    if len(values) < 20 or not (values[1:20] > values[:19]).all():
        return False
    return bool((values[1:] > values[:-1]).all() and not (values % 1).any())
