"""A person's verdicts: read from a review file, and pinned for the next fit."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wsdg.review.fingerprints import fingerprints
from wsdg.sources import Source, find_column, read_text_table
from wsdg.sources.source import as_label
from wsdg.spreadsheet import FRAGILE, as_text

ACTIONS = ("keep", "relabel", "drop")


class Entry(NamedTuple):
    """One row of a review file, as written."""

    id: str
    review: str
    new_label: str
    fingerprint: str


class Verdict(NamedTuple):
    action: str
    new_label: str = ""


def read_review(path: Path) -> list[Entry]:
    """Read the rows that hold a verdict, from the page's file or a copy of labels.csv."""
    try:
        table = read_text_table(path)
    except ValueError as error:
        advice = 'Save a review file as "CSV UTF-8": the reading options apply only to sources.'
        raise ValueError(f"{error} {advice}") from None
    columns = {name: find_column(table.columns, name) for name in Entry._fields}
    for name in ("id", "review"):
        if columns[name] is None:
            raise ValueError(
                f"{path} has no column {name!r}; its header is {list(table.columns)[:10]}. "
                "A review file has the columns id, review (keep, relabel or drop) and new_label."
            )
    cells = [table[found].tolist() if found else [""] * len(table) for found in columns.values()]
    entries = [
        Entry(name, action.lower() or "relabel", new_label, code.lower())
        for name, action, new_label, code in zip(*cells, strict=True)
        if action or new_label
    ]
    if len(table) and not entries:
        raise ValueError(f"{path} holds no verdict: write keep, relabel or drop under 'review'.")
    return entries


@dataclass
class Review:
    """The verdicts on a source's items, by row."""

    source: Source
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    def __post_init__(self) -> None:
        assert self.source.labels is not None
        self.given = self.source.labels
        self.fingerprints = fingerprints(self.source)

    def pin(self, entries: list[Entry], origin: Path) -> list[str]:
        """Take on one file's verdicts over earlier ones. Return the ids of deleted items."""
        by_fingerprint = {code: row for row, code in enumerate(self.fingerprints)}
        by_id = _by_spelling(self.source.ids)
        classes = sorted(set(self.given))
        by_name = {name: classes[index] for name, index in _by_spelling(classes).items()}
        pinned: dict[int, Verdict] = {}
        gone = []
        for entry in entries:
            try:
                row = _row(entry, by_fingerprint, by_id)
                if row is None:
                    gone.append(entry.id)
                    continue
                verdict = _verdict(entry, self.given[row], by_name)
                if pinned.setdefault(row, verdict) != verdict:
                    raise ValueError("has two verdicts that disagree. Delete one.")
            except ValueError as error:
                raise ValueError(f"{origin}: {entry.id!r} {error}") from None
        if gone and not pinned:
            raise ValueError(
                f"{origin} is a review of other data: none of its items, such as {gone[0]!r}, "
                "is in this source."
            )
        self.verdicts.update(pinned)
        return gone

    def rows(self) -> np.ndarray:
        """The rows to train on: those with a label, given or new, that were not dropped."""
        usable = np.array([bool(label) for label in self.given])
        for row, verdict in self.verdicts.items():
            usable[row] = verdict.action != "drop" and bool(verdict.new_label or self.given[row])
        return np.flatnonzero(usable)

    def dropped(self) -> np.ndarray:
        """The rows that a person dropped, in rising order."""
        rows = [row for row, verdict in self.verdicts.items() if verdict.action == "drop"]
        return np.array(sorted(rows), dtype=np.intp)

    def labels(self) -> np.ndarray:
        """The labels of `rows()`, after relabelling."""
        labels = np.array(self.given, dtype=object)
        for row, verdict in self.verdicts.items():
            labels[row] = verdict.new_label or labels[row]
        return labels[self.rows()]

    def verified(self) -> np.ndarray | None:
        """The estimator's `verified` argument for `rows()`."""
        verified = np.full(len(self.given), None)
        verified[list(self.verdicts)] = True
        return verified[self.rows()] if self.verdicts else None


def _by_spelling(names: list[str]) -> dict[str, int]:
    """Index names as they are, and as they are written for a spreadsheet."""
    spellings = [[as_text(name, FRAGILE) for name in names], names]
    return {as_label(name): index for spelt in spellings for index, name in enumerate(spelt)}


def _row(entry: Entry, by_fingerprint: dict[str, int], by_id: dict[str, int]) -> int | None:
    """The item that an entry is about, or None if it has since been deleted."""
    named = by_id.get(as_label(entry.id))
    if not entry.fingerprint:
        if named is None:
            raise ValueError(
                "is not the id of any item. A spreadsheet may have rewritten it (007 as 7, say)."
            )
        return named
    # The fingerprint decides, since a spreadsheet may have rewritten the id.
    row = by_fingerprint.get(entry.fingerprint)
    if named is not None and named != row:
        raise ValueError(
            "is not the item that was reviewed: the review is of other data, or the item's "
            "content or label has changed. To apply the verdict anyway, clear its fingerprint."
        )
    return row


def _verdict(entry: Entry, given: str, classes: dict[str, str]) -> Verdict:
    written = entry.new_label
    if entry.review not in ACTIONS:
        raise ValueError(f"has the review {entry.review!r}. Write keep, relabel or drop.")
    if entry.review != "relabel":
        if written:
            raise ValueError(f"is marked {entry.review}, but also has the new_label {written!r}.")
        return Verdict(entry.review)
    if not written:
        raise ValueError("is marked relabel, but has no new_label.")
    label = classes.get(as_label(written))
    if label is None:
        raise ValueError(
            f"has the new_label {written!r}, which is not one of the classes. Check its "
            "spelling, and that a spreadsheet has not rewritten it (007 as 7, say)."
        )
    return Verdict("keep") if label == given else Verdict("relabel", label)
