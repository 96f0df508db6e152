"""CSV that a spreadsheet opens with the user's text still text."""

import csv
import io
import re

import pandas as pd

# A spreadsheet runs a cell that starts like this. A signed number, such as the label -1, is safe.
FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")

# A spreadsheet may rewrite these when it saves (007, 1e5, 3/4), as well as run them. They are
# marked in the cells that are read back. The review page uses this pattern too.
FRAGILE = re.compile(r"^(?!(0|[1-9][0-9]{0,8})$)[\x00-@\[-`{-~＝＋－＠]")

# Where lists are separated by semicolons or tabs, a spreadsheet passes over our quotes, and starts
# a cell or a row in the middle of ours. The review page uses this pattern too.
BEFORE_FORMULA = re.compile(r"""[;\t\r\n](?=[ "]*[=+\-@＝＋－＠])""")
_MARKED_INSIDE = re.compile(r"""(?<=[;\t\r\n])'(?=[ "]*[=+\-@＝＋－＠])""")


def as_text(cell: str, risky: re.Pattern[str] = FORMULA) -> str:
    """Put the apostrophe that marks text before a cell, or a part of one, that needs it."""
    if BEFORE_FORMULA.search(cell):
        cell = BEFORE_FORMULA.sub(r"\g<0>'", cell)
    return f"'{cell}" if risky.match(cell) else cell


def unmarked(cell: str) -> str:
    """Undo `as_text`. Text that came with such an apostrophe of its own loses it too."""
    cell = _MARKED_INSIDE.sub("", cell)
    return cell[1:] if cell.startswith("'") and FRAGILE.match(cell[1:]) else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Format a table as UTF-8 CSV, with no cell that a spreadsheet would run."""
    lines = io.StringIO()
    writer = csv.writer(lines)
    writer.writerow(as_text(str(name)) for name in table.columns)
    writer.writerows(zip(*(_cells(table[name]) for name in table), strict=True))
    text = lines.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can do without.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def _cells(column: pd.Series) -> list:
    if column.dtype.kind == "f":
        return [f"{number:.6g}" for number in column.tolist()]
    if column.dtype.kind == "i":
        return column.to_numpy(object, na_value="").tolist()
    return list(map(as_text, column.tolist()))
