"""Read a sheet of an Excel workbook."""

from __future__ import annotations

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


def read_workbook(path: File, sheet: str | None, header: Sequence[str] | None) -> pd.DataFrame:
    """Read the named sheet, or the only one that has cells. A formula gives its saved value."""
    import pandas as pd
    import python_calamine as calamine

    with path.open("rb") as file:
        with _reading(path), zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_unpacked(path, size)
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


def _sheet(path: File, book: Any, names: list[str], wanted: str | None) -> Any:
    if wanted:
        if (found := find_column(names, wanted)) is None:
            raise ValueError(f"{path} has no sheet {wanted!r}. It has {listed(names)}.")
        names = [found]
    filled = []
    for name in names:
        with _reading(path):
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        filled += [sheet] if sheet.end else []
        if len(filled) > 1:
            raise ValueError(f"{path} has the sheets {listed(names)}. Name one with --sheet.")
    if not filled:
        raise ValueError(f"{path} is empty.")
    return filled[0]


@contextmanager
def _reading(path: File) -> Iterator[None]:
    with reading(str(path), "unprotected .xlsx"):
        try:
            yield
        except BaseException as error:  # A panic in the Rust parser is no Exception.
            if type(error).__name__ != "PanicException":
                raise
            raise ValueError(str(error)) from None
