"""Parse CSV and TSV files as people save them."""

from __future__ import annotations

import csv
import io
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from wsdg.sources.grids import check_shape, find_header, under_header
from wsdg.sources.numbers import LIKELY_DOT, UNKNOWN_MARK, is_number, shown_mark

if TYPE_CHECKING:
    import pandas as pd

MAX_LINE_CHARACTERS = 1 << 24

_SAMPLE_CHARACTERS = 1 << 16
# With no decimal mark, pandas parses whole numbers and leaves the others as they are written.
_PANDAS_MARKS = {LIKELY_DOT: ".", UNKNOWN_MARK: "\x01"}


def read_delimited(
    name: object,
    file: TextIO,
    extent: tuple[int, int],
    is_text: Callable[[str], bool],
    *,
    header: Sequence[str] | None,
    delimiter: str | None,
    decimal: str | None,
) -> pd.DataFrame:
    """Read a file of `extent` lines and bytes, leaving as text the columns that `is_text` picks.

    Only empty cells count as missing, and NA among numbers.
    """
    import pandas as pd

    delimiter = {"\\t": "\t", "tab": "\t"}.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"--delimiter takes one character, or 'tab', not {delimiter!r}.")
    with _parsing(name):
        sample = _sample(name, file)
        delimiter = delimiter or _delimiter(sample)
        # Many programs write tab-separated text as it is, quotes and all.
        stray = _stray_quote(file, delimiter) if delimiter == "\t" else None
        dialect = {
            "delimiter": delimiter,
            "skipinitialspace": True,
            "quoting": csv.QUOTE_NONE if stray else csv.QUOTE_MINIMAL,
        }
        rows = list(csv.reader(io.StringIO(sample), **dialect))  # type: ignore[arg-type]
        above, names = find_header(name, rows, header)
        width = max(map(len, [names, *rows[above:]]))
        check_shape(name, extent[0], width, extent[1])
        texts = {i: object for i, column in enumerate(names) if is_text(column)}
        others = [[c for i, c in enumerate(row) if i not in texts] for row in rows[above:]]
        decimal = decimal or shown_mark(others, delimiter)
        texts |= dict.fromkeys(_padded(rows[above:]), object)
        file.seek(0)
        body = pd.read_csv(
            file,
            decimal=_PANDAS_MARKS.get(decimal, decimal),
            skiprows=above,
            names=range(width),
            dtype=texts,
            keep_default_na=False,
            na_values=_gaps(rows[above:], width, texts),
            skip_blank_lines=False,
            **dialect,
        )
        spans_lines = delimiter != "\t" and len(body) + above < extent[0]
        if spans_lines and (row := _stray_quote(file, delimiter)):
            raise csv.Error(f"a quote in row {row} is not closed")
    table = under_header(name, body, names, above)
    notes = [f"Quotes are read as text, since one in row {stray} encloses no cell."] * bool(stray)
    notes += ["Commas are read as decimal marks."] * (decimal == ",")
    table.attrs = {"delimiter": delimiter, "decimal": decimal, "notes": notes}
    return table


def _padded(rows: list[list[str]]) -> set[int]:
    """The columns with whole numbers such as 007. They may be ids, which must keep their zeros."""
    return {
        i
        for row in rows[:200]
        for i, cell in enumerate(row)
        if cell[:1] == "0" and len(cell) > 1 and cell.isdecimal()
    }


def _gaps(rows: list[list[str]], width: int, texts: Container[int]) -> Any:
    """Tell pandas of R's NA among numbers, so that such a column is still parsed at full speed."""
    marked = {i for row in rows for i, cell in enumerate(row) if cell == "NA" and i not in texts}
    numeric = {
        i
        for i in marked
        if all(row[i] in ("", "NA") or is_number(row[i]) for row in rows[:200] if i < len(row))
    }
    return {i: ["", "NA"] if i in numeric else [""] for i in range(width)} if numeric else [""]


@contextmanager
def _parsing(name: object) -> Iterator[None]:
    import pandas as pd

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    try:
        # Where a column is part numbers and part text, its reader names the odd cell.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            yield
    except (csv.Error, pd.errors.ParserError, OverflowError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise ValueError(
            f"{name} is not a regular table: {cause}. Look for a stray quote or separator, "
            "or name the separator with --delimiter."
        ) from None


def _stray_quote(file: TextIO, delimiter: str) -> int | None:
    """The first row with a quote that is not closed, or is closed only by one in a later row."""
    file.seek(0)
    if not any('"' in block for block in iter(lambda: file.read(1 << 20), "")):
        return None
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        file.seek(0)
        for line in file:
            lines.append(line)
            yield line

    number, width = 0, 0
    try:
        for row in csv.reader(
            remembered(), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            number += 1
            if len(lines) > 1 and _are_rows(lines, delimiter, width):
                return number
            width = len(row) or width
            lines.clear()
    except csv.Error:
        return number + 1
    return None


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines that quotes made into one row are rows of `width` cells themselves."""
    split = [line.rstrip("\n").split(delimiter) for line in lines if line.strip()]
    rows = [cells for cells in split if len(cells) >= width > 1]
    if len(rows) < max(2, 0.8 * len(split)):
        return False
    is_grid = delimiter == "\t" and all(len(cells) == width for cells in split)
    if is_grid and (len(rows) > 4 or not any(map(is_number, rows[0]))):
        return True
    # Prose has commas on every line too, but no column of numbers or of a few labels.
    columns = ([cells[i].strip() for cells in rows] for i in range(-width, width))
    return any(
        all(map(is_number, column)) or (all(column) and len(set(column)) <= max(1, len(rows) / 3))
        for column in columns
    )


def _sample(name: object, file: TextIO) -> str:
    """Return whole lines from the start: enough to pass a title and show a few rows."""
    lines: list[str] = []
    size = 0
    while (len(lines) < 10 or size < _SAMPLE_CHARACTERS) and (
        line := file.readline(MAX_LINE_CHARACTERS)
    ):
        if len(line) == MAX_LINE_CHARACTERS:
            raise ValueError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters.")
        lines.append(line)
        size += len(line)
    if lines and "\0" in lines[0]:  # UTF-16 without its mark, or no text at all
        raise UnicodeError
    return "".join(lines).removeprefix("\ufeff").replace("\0", "")


def _delimiter(sample: str) -> str:
    import clevercsv
    from clevercsv.dialect import SimpleDialect

    scores = clevercsv.consistency.ConsistencyDetector().compute_consistency_scores(
        "".join(line[:2000] + "\n" for line in sample.split("\n")[:30]),
        [SimpleDialect(delimiter, quote, "") for quote in ('"', "") for delimiter in ",\t;|"],
    )
    return str(max(scores, key=lambda dialect: scores[dialect].Q or 0).delimiter)
