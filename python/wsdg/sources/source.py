"""What every loader returns."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

    from wsdg.sources.members import File

_PER_ITEM = "ids labels features paths digests captions privileged former_ids"


class Skipped(NamedTuple):
    """A file that was left out, and why."""

    id: str
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """Items to fit or predict. Entry i of every per-item field belongs to `ids[i]`."""

    ids: list[str]
    labels: list[str] | None = None  # "" where an item has none
    features: Any = None  # (n, d), dense or sparse; None until `paths` are embedded
    paths: list[File] | None = None
    digests: list[str] | None = None  # SHA-256 of each file's content, once embedded
    captions: list[str] | None = None  # "" where an item has none
    privileged: Any = None  # (n, k) numbers that stand in for captions
    columns: list[str] | None = None  # the features' names, if they have any
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # choices that the user should hear of
    # Tables only:
    cells: pd.DataFrame | None = None  # the columns that `features` encodes: floats, or text
    schema: dict[str, Any] | None = None  # that encoding, as JSON values
    label_columns: list[str] = field(default_factory=list)  # several, if one-hot
    table_files: list[File] = field(default_factory=list)  # the table, or its shards
    id_column: str | None = None  # of a table of features, whether it was named or guessed
    former_ids: list[str] | None = None  # the ids in review files of 0.1.0, where they differ

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Source of {len(self)} items, {len(self.skipped)} skipped>"

    def take(self, rows: Iterable[int]) -> Source:
        """Return the items at these positions."""
        rows = list(rows)
        taken: dict[str, Any] = {}
        for name in _PER_ITEM.split():
            values = getattr(self, name)
            if values is not None:
                taken[name] = [values[i] for i in rows] if type(values) is list else values[rows]
        if self.cells is not None:
            taken["cells"] = self.cells.iloc[rows].reset_index(drop=True)
        return replace(self, **taken)


def as_text(value: object) -> str:
    """Spell a cell, id or label the same way whichever format it came in. Missing gives ""."""
    if type(value) is str:
        return value.strip()
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def as_label(value: object) -> str:
    """Spell a label or caption, with accents composed: macOS stores them as separate characters."""
    return unicodedata.normalize("NFC", as_text(value))


def lookalike_notes(labels: Iterable[str]) -> list[str]:
    """Name the labels that differ only in letter case, letter width or a final stop."""
    spellings = defaultdict(list)
    for label in filter(None, dict.fromkeys(labels)):
        spellings[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    return [
        f"The labels {listed(alike)} are different classes. Spell them alike if they are one."
        for alike in spellings.values()
        if len(alike) > 1
    ][:5]


def listed(names: Sequence[str], most: int = 8) -> str:
    """Quote the first few names for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
