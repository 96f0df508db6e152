"""A person's verdicts on a source's items, pinned for the next fit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wsdg.review.files import SETTLED, Entry
from wsdg.review.fingerprints import FIRST_RELEASE_FORM, fingerprints, label_code, parts_of
from wsdg.review.matching import Matcher
from wsdg.review.spelling import Spellings
from wsdg.sources import Source
from wsdg.sources.source import listed


class Verdict(NamedTuple):
    action: str
    new_label: str = ""


class Placed(NamedTuple):
    """An entry, and what it means today. It has no row if its item is gone or has changed."""

    entry: Entry
    row: int | None
    verdict: Verdict | None


@dataclass
class Review:
    """The verdicts on a source's items, by row.

    `source` has the labels as they were read, and `merged` maps some of them to their class.
    `given` holds each item's class before any verdict, or "" if it has none.
    """

    source: Source
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    merged: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what the user should hear of

    def __post_init__(self) -> None:
        assert self.source.labels is not None
        self.given = [self.merged.get(label, label) for label in self.source.labels]
        self.fingerprints = fingerprints(self.source)

    def pin(self, entries: list[Entry], origin: Path, *, must_match: bool = True) -> list[str]:
        """Take on one file's verdicts over earlier ones. Return the ids of items that are gone."""
        pinned: dict[int, Verdict] = {}
        gone, moved = [], []
        known = {*self.given, *(verdict.new_label for verdict in self.verdicts.values())}
        for entry, row, verdict in self.place(entries, origin):
            if row is None or verdict is None:
                gone.append(entry.id)
            elif pinned.setdefault(row, verdict) != verdict:
                raise ValueError(
                    f"{origin}: {entry.id!r} has two verdicts that disagree. Delete one."
                )
            elif self._matcher.named(entry) != row:
                moved.append(f"{entry.id!r} to {self.source.ids[row]!r}")
        if gone and not pinned and must_match:
            raise ValueError(
                f"{origin} is a review of other data: none of its items, such as {gone[0]!r}, is "
                "in this source with the same content and label. If you chose other feature "
                "columns, clear the fingerprints to match by id alone."
            )
        self.verdicts.update(pinned)
        if moved:
            self.notes.append(
                f"{origin}: {len(moved):,} of the verdicts followed their items to another id, "
                f"such as {moved[0]}."
            )
        if new := sorted({verdict.new_label for verdict in pinned.values()} - known - {""}):
            self.notes.append(f"{origin} adds to the classes: {listed(new)}.")
        return gone

    def place(self, entries: list[Entry], origin: Path) -> Iterator[Placed]:
        """Say what each entry means for this source, and pin nothing."""
        followed = self._matcher.follow(entries)
        relabels = (verdict.new_label for verdict in self.verdicts.values())
        spellings = Spellings([*self.given, *self.merged, *relabels])
        # A vouched new class goes first, so that other rows can name it without vouching again.
        for entry in sorted(entries, key=lambda entry: not entry.is_vouched):
            try:
                _check_columns(entry)
                row = self._matcher.row(entry, followed)
                verdict = None if row is None else self._verdict(entry, row, spellings)
            except ValueError as error:
                raise ValueError(f"{origin}: {entry.id!r} {error}") from None
            yield Placed(entry, row, verdict)

    def rows(self) -> np.ndarray:
        """The rows to train on: those with a label, given or new, that were not dropped."""
        usable = np.fromiter(map(bool, self.given), bool, len(self.given))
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

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.source, self.fingerprints)

    @cached_property
    def _classes_by_code(self) -> dict[str, str]:
        labels = {"", *(self.source.labels or ())}
        return {label_code(label): self.merged.get(label, label) for label in labels}

    def _verdict(self, entry: Entry, row: int, spellings: Spellings) -> Verdict | None:
        """None if the item has been given another class since, which is the newer judgement."""
        given = self.given[row]
        if entry.review == "drop":
            return Verdict("drop")
        label = spellings.class_of(entry) if entry.new_label else given
        label = self.merged.get(label, label)
        parts = parts_of(entry.fingerprint)
        # A label that no item has any more was renamed, and verdicts under it hold.
        given_then = self._classes_by_code.get(parts.label, given) if parts else given
        if given_then != given and not (entry.new_label and given in (label, "")):
            return None
        if not label and FIRST_RELEASE_FORM.fullmatch(entry.fingerprint):
            return None  # It was kept in the class `unlabelled`, which 0.1.0 took for one.
        if not label:
            raise ValueError("has no label to keep. Write its class under new_label.")
        return Verdict("keep") if label == given else Verdict("relabel", label)


def _check_columns(entry: Entry) -> None:
    if entry.review not in SETTLED:
        raise ValueError(f"has the review {entry.review[:60]!r}. Write keep, relabel or drop.")
    if entry.review == "relabel" and not entry.new_label:
        raise ValueError("is marked relabel, but has no new_label.")
    if entry.review != "relabel" and entry.new_label:
        raise ValueError(
            f"is marked {entry.review}, but also has the new_label {entry.new_label[:60]!r}."
        )
