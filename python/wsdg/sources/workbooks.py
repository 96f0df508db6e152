"""Read a sheet of an Excel workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from wsdg.sources.archives import reading
from wsdg.sources.columns import find_column
from wsdg.sources.grids import check_shape, check_unpacked, find_header, under_header
from wsdg.sources.members import File
from wsdg.sources.source import as_text, listed

if TYPE_CHECKING:
    import pandas as pd

_SAMPLE_ROWS = 200
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(path: File, sheet: str | None, header: Sequence[str] | None) -> pd.DataFrame:
    """Read the named sheet, or the only one that holds a table. A formula gives its saved value."""
    import pandas as pd
    import python_calamine as calamine

    with path.open("rb") as file:
        with _reading(path), zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            extents = list(_stated_extents(archive))
        check_unpacked(path, size)
        for height, width in extents:  # The parser allocates every cell up to the furthest.
            check_shape(path, height, width, size)
        file.seek(0)
        with _reading(path):
            book = calamine.CalamineWorkbook.from_filelike(file)
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
    chosen = _sheet(path, book, [s.name for s in sheets] if sheet else shown, sheet)
    height, width = (last + 1 for last in chosen.end)
    check_shape(path, height, width, size)
    with _reading(path):
        rows = chosen.to_python(skip_empty_area=False, empty_as_none=True)
    sample = [list(map(as_text, row)) for row in rows[:_SAMPLE_ROWS]]
    above, names = find_header(path, sample, header)
    # A cell that is merged down several rows is shown in each of them.
    left_to_fill = height * width
    for (top, left), (bottom, _) in chosen.merged_cell_ranges:
        left_to_fill -= abs(min(bottom, height) - top)
        if above <= top < height and left < width and left_to_fill >= 0:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    body = pd.DataFrame(rows[above:], columns=range(width), dtype=object)
    body = body.reindex(columns=range(max(width, len(names))))
    table = under_header(path, body.mask(body == ""), names, above).infer_objects()
    table.attrs["notes"] = [f"Read the sheet {chosen.name!r}."] * (len(sheets) > 1)
    return table


def _stated_extents(archive: zipfile.ZipFile) -> Iterator[tuple[int, int]]:
    """The rows and columns that each sheet says it has."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                if last := _LAST_CELL.search(sheet.read(4096)):
                    letters = enumerate(reversed(last[1]))
                    yield int(last[2]), sum((code - 64) * 26**place for place, code in letters)


def _sheet(path: File, book: Any, names: list[str], wanted: str | None) -> Any:
    if wanted:
        if (spelled := find_column(names, wanted)) is None:
            raise ValueError(f"{path} has no sheet {wanted!r}. It has {listed(names)}.")
        names = [spelled]
    found = None
    for name in names:
        with _reading(path):
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        # A sheet of one row or one column is a note, unless there is no other.
        if found and min(sheet.height, sheet.width, found.height, found.width) > 1:
            raise ValueError(f"{path} has the sheets {listed(names)}. Name one with --sheet.")
        if sheet.end and (not found or min(sheet.height, sheet.width) > 1):
            found = sheet
    if not found:
        raise ValueError(f"{path} is empty.")
    return found


@contextmanager
def _reading(path: File) -> Iterator[None]:
    with reading(str(path), "unprotected .xlsx"):
        try:
            yield
        except BaseException as error:  # A panic in the Rust parser is no Exception.
            if type(error).__name__ != "PanicException":
                raise
            raise ValueError(str(error)) from None
