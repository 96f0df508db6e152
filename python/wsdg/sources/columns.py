"""Tell what a table's columns are, from their names and their cells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from wsdg.sources.media import MEDIA_SUFFIXES
from wsdg.sources.members import Member
from wsdg.sources.numbers import GAPS, Numbers, is_number, read_numbers
from wsdg.sources.source import as_label, as_text
from wsdg.sources.words import words

if TYPE_CHECKING:
    import pandas as pd

LABEL_NAMES = ("label", "labels", "class", "class_name", "category", "target")
CAPTION_NAMES = ("caption", "captions", "text", "description", "title", "tags", "alt")
PATH_NAMES = ("path", "file_path", "image_path", "file", "file_name", "image", "video")
SPLIT_NAMES = ("split", "set", "subset", "partition", "fold")

_ID_NAME = re.compile(
    r"(?i:id|ids|uid|uuid|key|#|idx|index|row|level_0|__index_level_\d__|unnamed: [\d.]+"
    r"|.*[ _.-](id|idx)|id[ _.-].*|(row|image|item|sample|photo|record)[ _.-]?"
    r"(id|index|no\.?|nr|num|number)|(label|class)[ _.-]?(id|index))|.*[a-z]I[dD]"
)
# These may also be measurements, so they count only if no value repeats.
_COUNTER_NAME = re.compile(r"(?i)n|no\.?|nr|num|number|sample|item|record|rank|serial")
# And these only if they rise from row to row.
_SERIAL_NAME = re.compile(
    r"(?i)(.*[ _.-])?(no\.?|nr|num|number|code|sku|serial|ticket|order|invoice|date|timestamp)"
    r"|.*id"
)
_PICTURE_NAME = re.compile(
    r"(?i)(.*[ _.-])?(image|img|photo|picture|thumbnail|video|file)s?"
    r"([ _.-]?(id|name|path|url|uri|link|src))?"
)
_ADDRESS = re.compile(r"\w{1,9}://[^/ ]*(/|$)|data:(image|video)/")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?i)(\w+, )?(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d{4}[-/.]\d\d?[-/.]\d|\d{4}-[01]\d$|\d\d?:\d\d"
    rf"|\d\d?[-. ]+{_MONTH}[-., ]+\d\d|{_MONTH}\.? \d\d?,? \d{{4}}|\d+ days)[-+.,:/ \dtzutcampg]*"
)
_FEW_VALUES = 20
_PROSE_WORDS = 4  # Phrases this long are categories only if they are few, or each is in many rows.


class Kind(StrEnum):
    """What a column holds, in the words of the notes."""

    NUMBER = "numbers"
    CATEGORY = "categories"
    TEXT = "text"
    NAME = "values that seldom repeat"
    DATE = "dates"
    ADDRESS = "addresses"
    PATH = "file names"
    PICTURE = "pictures"
    CONSTANT = "one value"
    EMPTY = "empty"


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


def is_picture_name(name: str) -> bool:
    return _PICTURE_NAME.fullmatch(name) is not None


def is_label_name(name: str) -> bool:
    """Whether a column is some label, such as `true_label`, which would give the answer away."""
    name = folded(name)
    return name.endswith("label") or name == "classname" or name in LABEL_NAMES


def only_rises(values: np.ndarray) -> bool:
    """Whether a column is twenty or more whole numbers, each above the last."""
    if len(values) < 20 or not (values[1:20] > values[:19]).all():
        return False
    return bool((values[1:] > values[:-1]).all() and _are_whole(values))


def counts_rows(name: str, values: np.ndarray) -> bool:
    """Whether a column is whole numbers that only tell the rows apart, whatever its name."""
    if len(values) < 2 or not _are_whole(values[:20]) or len(set(values[:99])) < len(values[:99]):
        return False
    if not _are_whole(values) or len(np.unique(values)) < len(values):
        return False
    if _COUNTER_NAME.fullmatch(name) or (len(values) >= 5 and np.ptp(values) == len(values) - 1):
        return True
    # Row numbers still rise by 1 at most steps when some rows are deleted. A measurement that the
    # table is sorted by does not.
    return only_rises(values) and bool(
        _SERIAL_NAME.fullmatch(name) or np.median(np.diff(values)) == 1
    )


def examine(column: pd.Series, mark: str) -> tuple[Kind, Numbers | None]:
    """Tell what a column holds. If that is numbers, even some misspelled ones, read them too."""
    if column.dtype.kind in "biuf":
        numbers = read_numbers(column, mark)
        is_empty = np.isnan(numbers.values[0]) and np.isnan(numbers.values).all()
        return (Kind.EMPTY, None) if is_empty else (Kind.NUMBER, numbers)
    if isinstance(column.iloc[0], Member):
        return Kind.PICTURE, None
    filled = column.dropna()
    sample = cells_as_text(filled.iloc[:: len(filled) // 1000 + 1])
    if not any(sample):
        return Kind.EMPTY, None
    cells = [cell for cell in sample if cell.lower() not in GAPS] or sample

    def mostly(flags: Iterable[object]) -> bool:
        return 2 * sum(map(bool, flags)) > len(cells)

    is_declared = column.dtype == "category"
    if 2 * sum(map(is_number, cells)) >= len(cells) and not is_declared:
        numbers = read_numbers(column, mark)
        if not _are_codes(column, numbers):
            return Kind.NUMBER, numbers
    if mostly(_ADDRESS.match(cell) for cell in cells):
        return Kind.ADDRESS, None
    if mostly(cell.lower().endswith(MEDIA_SUFFIXES) for cell in cells):
        return Kind.PATH, None
    if column.dtype.kind in "mM" or mostly(_DATE.fullmatch(cell[:64]) for cell in cells):
        return Kind.DATE, None
    counts = np.bincount(filled.factorize()[0])
    distinct = len(counts)
    if distinct == 1 and len(filled) == len(column):
        return Kind.CONSTANT, None
    lengths = [len(words(cell[:200])) for cell in cells]
    is_prose = mostly(length >= _PROSE_WORDS for length in lengths)
    is_prose &= distinct > max(_FEW_VALUES, len(filled) / 10)
    if is_declared or (2 * counts[counts > 1].sum() > len(filled) and not is_prose):
        return Kind.CATEGORY, None
    return (Kind.TEXT if mostly(length > 1 for length in lengths) else Kind.NAME), None


def points_at_pictures(column: pd.Series) -> bool:
    """Whether most rows of a column of addresses give a picture's or a video's."""
    cells = cells_as_text(column.iloc[:: len(column) // 1000 + 1])
    if not is_picture_name(str(column.name)):
        cells = [c * c.lower().partition("?")[0].endswith(MEDIA_SUFFIXES) for c in cells]
    return 2 * sum(map(bool, cells)) > len(cells)


def cells_as_text(column: pd.Series) -> list[str]:
    return [as_text(cell) for cell in column.to_numpy(dtype=object, na_value=None)]


def cells_as_labels(column: pd.Series) -> np.ndarray:
    """The cells as text with composed accents, each distinct one spelled only once."""
    codes, distinct = column.factorize()
    return np.array([*map(as_label, distinct.to_numpy(dtype=object)), ""], dtype=object)[codes]


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and not (values % 1).any())


def _are_codes(column: pd.Series, numbers: Numbers) -> bool:
    """Whether numbers are among other values, as in 1, 2, 3+ or 349909, PC 17599, and no slip."""
    has_few = column.nunique() <= min(_FEW_VALUES, len(column) // 2)
    if numbers.is_marks_fault:
        return False
    if has_few and (len(numbers.odd) > 1 or numbers.unit.isalpha()):
        return True
    return 10 * len(numbers.odd) > column.count() and column.iloc[list(numbers.odd)].nunique() > 2
