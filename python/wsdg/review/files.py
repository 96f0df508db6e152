"""Read a review file: what the page saves, or labels.csv with verdicts typed into it."""

from pathlib import Path
from typing import NamedTuple

from wsdg.sources import find_column, read_text_table
from wsdg.spreadsheet import unmarked

# How a fit lists the items that it was given verdicts on: their quality, and its own verdict.
SETTLED = {"keep": (1.0, "ok"), "relabel": (0.0, "mislabelled"), "drop": (0.0, "out-of-scope")}

_COLUMNS = ("id", "review", "new_label", "fingerprint", "new_class")
_FINDINGS = ("quality", "verdict", "suggested")


class Entry(NamedTuple):
    """One row of a review file, as written."""

    id: str
    review: str
    new_label: str = ""
    fingerprint: str = ""
    is_vouched: bool = False  # the row says that `new_label` is no typing error
    is_settled: bool = False  # a fit wrote this verdict, and nobody has changed it since


def read_review(path: Path) -> list[Entry]:
    """Read the rows that hold a verdict. A file that lists items with none is a mistake."""
    entries, n_rows = read_entries(path)
    if n_rows and not entries:
        raise ValueError(f"{path} holds no verdict: write keep, relabel or drop under 'review'.")
    return entries


def read_entries(path: Path) -> tuple[list[Entry], int]:
    """Return the rows that hold a verdict, and the number of all rows."""
    try:
        table = read_text_table(path)
    except ValueError as error:
        advice = 'Save a review file as "CSV UTF-8": the reading options apply only to sources.'
        raise ValueError(f"{error} {advice}") from None
    columns = {name: find_column(table.columns, name) for name in _COLUMNS + _FINDINGS}
    for name in ("id", "review"):
        if columns[name] is None:
            raise ValueError(
                f"{path} has no column {name!r}; its header is {list(table.columns)[:10]}. "
                "A review file has the columns id, review (keep, relabel or drop) and new_label."
            )
    cells = [table[found].tolist() if found else [""] * len(table) for found in columns.values()]
    return [_entry(*row) for row in zip(*cells, strict=True) if row[1] or row[2]], len(table)


def _entry(
    id: str,
    review: str,
    new_label: str,
    fingerprint: str,
    new_class: str,
    quality: str,
    verdict: str,
    suggested: str,
) -> Entry:
    review = review.lower() or "relabel"
    is_suggested = unmarked(suggested) == unmarked(new_label)
    listing = SETTLED.get(review)
    is_settled = bool(listing and is_suggested and (quality, verdict) == _spelt(*listing))
    is_vouched = is_suggested or new_class.lower() not in ("", "no", "false", "0")
    return Entry(id, review, new_label, fingerprint.lower(), is_vouched, is_settled)


def _spelt(quality: float, verdict: str) -> tuple[str, str]:
    return f"{quality:g}", verdict
