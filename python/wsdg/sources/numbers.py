"""Read numbers as people write them, or name the cell that is none."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wsdg.sources.source import as_text

if TYPE_CHECKING:
    import pandas as pd

# What is known of a file's decimal mark, where it shows neither "." nor ",".
LIKELY_DOT, UNKNOWN_MARK = ".?", "?"

# Among numbers, these mean that there is none.
GAPS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "\\n", "none", "missing", "unknown"]
    + ["?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "#div/0!", "#value!", "#num!"]
)

_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
_CURRENCIES = "$€£¥₹"
_SPACES = " '’"
_PARTS = re.compile(
    rf"([-+]?)([{_CURRENCIES}]?)\s?([-+]?[.,]?\d(?:[\d.,{_SPACES}]*\d)?(?:\.$|\.(?=[eE]))?(?:[eE][-+]?\d+)?)"
    rf"\s?([%{_CURRENCIES}]|[^\W\d_]{{1,3}})?"
)
_DIGITS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE].*)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {mark: str.maketrans(mark, ".", other + _SPACES) for mark, other in (".,", ",.")}
_ACCOUNTED = re.compile(r"\((.+)\)|(.+)-")  # how accountants write a negative number
_LONGEST = 64


class Numbers(NamedTuple):
    """A column read as numbers."""

    values: np.ndarray  # NaN at a gap, and at an odd cell
    unit: str = ""  # what its cells have before or after the number, such as "$" or "kg"
    odd: Sequence[int] = ()  # the rows whose cells are neither numbers nor gaps
    is_marks_fault: bool = False  # whether the first of these has a mark that cannot be told


def read_numbers(column: pd.Series, mark: str) -> Numbers:
    """Read a column by the decimal mark that it shows, or else by its file's."""
    import pandas as pd

    if column.dtype.kind in "biuf":
        dtype = np.float32 if column.dtype == np.float32 else np.float64
        return Numbers(column.to_numpy(dtype=dtype, na_value=np.nan))
    codes, distinct = pd.factorize(column.to_numpy(dtype=object, na_value=""))
    cells = [as_text(cell) for cell in distinct]
    written = [_written(cell) for cell in cells]
    by_dot, by_comma = np.array([number[:2] for number in written], dtype=float).reshape(-1, 2).T
    dots = (np.isnan(by_comma) & ~np.isnan(by_dot))[codes].sum()
    commas = (np.isnan(by_dot) & ~np.isnan(by_comma))[codes].sum()
    if dots != commas:
        mark = "." if dots > commas else ","
    values = (by_comma if mark == "," else by_dot).copy()
    if mark not in (".", ","):  # Either 1,234 or 1.234 may be a thousand and more.
        has_comma = np.abs(by_dot) > np.abs(by_comma)
        values[has_comma if mark == LIKELY_DOT else by_dot != by_comma] = np.nan
    is_number = ~np.isnan(by_dot) | ~np.isnan(by_comma)
    is_marks_fault = is_number & np.isnan(values)

    units = np.array([number[2] for number in written], dtype=object)
    counts = Counter(units[codes][is_number[codes]].tolist())
    if any(unit and unit in _CURRENCIES for unit in counts):  # The sign is often left off.
        del counts[""]
    unit = max(counts, key=counts.__getitem__, default="")
    values[(units != unit) & ((units != "") | (unit not in _CURRENCIES))] = np.nan
    values /= 100 if unit == "%" else 1  # as a spreadsheet holds it
    is_gap = np.array([cell.lower() in GAPS for cell in cells], dtype=bool)
    odd = np.flatnonzero((np.isnan(values) & ~is_gap)[codes]).tolist()
    if len(faults := np.flatnonzero(is_marks_fault[codes])):
        odd.insert(0, odd.pop(odd.index(faults[0])))
    return Numbers(values[codes], unit, odd, bool(len(faults)))


def checked(name: object, column: pd.Series, numbers: Numbers, required: bool) -> np.ndarray:
    """Return the values, unless one is odd or infinite. A `required` column cannot be left out."""
    too_large = np.abs(numbers.values) > np.finfo(numbers.values.dtype).max / 2  # to add two
    faults = numbers.odd or np.flatnonzero(too_large).tolist()
    if not faults:
        return numbers.values
    cell = as_text(column.iloc[faults[0]])[:60]
    where = f"{name}, row {column.index[faults[0]]}: {column.name!r} holds {cell!r}"
    if numbers.is_marks_fault:
        raise ValueError(
            f"{where}, whose mark could be for decimals or for thousands. Name the decimal mark "
            "with --decimal, and write the whole column alike."
        )
    like = f" in {numbers.unit}" if numbers.unit else ""
    otherwise = "" if required else ", or leave the column out with --ignore"
    raise ValueError(
        f"{where}, which is not a finite number{like}. Correct or empty the cell, or remove the "
        f"row if it holds units or a remark{otherwise}."
    )


def is_number(cell: str) -> bool:
    by_dot, by_comma, _ = _written(cell.strip())
    return by_dot == by_dot or by_comma == by_comma


def shown_mark(rows: Sequence[Sequence[str]], delimiter: str) -> str:
    """The decimal mark that the columns of numbers agree on in a file's first rows."""
    votes: Counter[str] = Counter()
    has_dots = mixes_dotted_and_whole = False
    for column in zip_longest(*(row[:200] for row in rows[:200]), fillvalue=""):
        cells = [cell.strip() for cell in column if is_number(cell)]
        if 2 * len(cells) <= sum(map(bool, column)):
            continue
        written = [_written(cell) for cell in cells]
        votes["."] += any(by_comma != by_comma for _, by_comma, _ in written)
        # One cell such as 1,2 is more likely a list or a slip.
        votes[","] += sum(by_dot != by_dot for by_dot, _, _ in written) >= min(2, len(rows))
        has_dots |= any("." in cell for cell in cells)
        mixes_dotted_and_whole |= len({"." in cell for cell in cells}) == 2
    if votes[","] and (votes["."] or (has_dots and delimiter == ",")):
        return LIKELY_DOT if votes["."] and delimiter == "," else UNKNOWN_MARK
    if votes.total():
        return "," if votes[","] else "."
    is_open = delimiter == ";" or (delimiter != "," and mixes_dotted_and_whole)
    return UNKNOWN_MARK if is_open else LIKELY_DOT


@np.errstate(over="ignore", invalid="ignore")
def ends_with_totals(numbers: np.ndarray) -> bool:
    """Whether the last row is the sum of the others, as under a spreadsheet's table."""
    if len(numbers) < 5:
        return False
    columns = np.flatnonzero(~np.isnan(numbers[-1]))
    for some in (columns[:4], columns):  # A few columns nearly always settle it.
        above = np.nan_to_num(numbers[:-1, some])
        sums = above.sum(axis=0, dtype=float)
        if not np.allclose(numbers[-1, some], sums, rtol=1e-4, atol=0):
            return False
    return bool(sums.any() and (np.count_nonzero(above, axis=0) >= 4).any())


def _written(cell: str) -> tuple[float, float, str]:
    """A cell's value if its decimal mark is a dot, its value if that is a comma, and its unit."""
    if len(cell) > _LONGEST:
        return np.nan, np.nan, ""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if cell.endswith((")", "-")) and (negative := _ACCOUNTED.fullmatch(cell)):
        cell = f"-{negative[1] or negative[2]}"
    parts = _PARTS.fullmatch(cell)
    if not parts or (parts[2] and parts[4]):
        value = _WORDS.get(cell.lower(), np.nan)
        return value, value, ""
    digits = parts[1] + parts[3]
    by_dot, by_comma = (
        float(digits.translate(_PLAIN[mark])) if _DIGITS[mark].fullmatch(digits) else np.nan
        for mark in ".,"
    )
    return by_dot, by_comma, parts[2] or parts[4] or ""
